// The PDF's look: a contents page, then chapters that follow on with no blank page.
#let accent = rgb("#17609f")
#let chapter-numbered(number) = {
  let pattern = if state("appendix-state", none).get() != none { "A.1" } else { "1.1" }
  let chapter = counter(heading).get().first()
  if chapter == 0 { str(number) } else { numbering(pattern, chapter, number) }
}
#let answer(body) = block(stroke: (left: 2.5pt + accent), inset: (left: 10pt, y: 4pt), body)
#let verdict-failed(body) = block(fill: rgb("#fdf1e7"), stroke: (left: 2.5pt + rgb("#c4540a")), inset: 8pt, width: 100%, body)
// A table or a listing of up to this height is not split across pages.
#let max-unbroken-height = 2.2in
#let fit-table(body) = layout(space => {
  let size = measure(body)
  let is-long = size.height > 3.5in and size.height < 12in
  if is-long and size.width < space.width / 2 - 12pt {
    // A long, narrow table continues in a second column.
    block(height: size.height / 2 + 26pt, breakable: false, columns(2, gutter: 12pt, align(center, body)))
  } else {
    show table: set text(size: 7pt) if size.width > 1.25 * space.width
    block(width: 100%, breakable: size.height > max-unbroken-height, align(center, body))
  }
})
#let table-note(body) = block(above: 0.6em, width: 100%, align(center, text(size: 8.5pt, fill: luma(90), body)))
// Places up to three figures in a row, as many as keep 9-point text at 7 points or more.
#let panels(..arguments) = layout(space => {
  let figures = arguments.pos()
  let min-width = calc.max(..figures.map(item => measure(item).width)) * 7 / 9
  let column-count = calc.clamp(calc.floor(space.width / min-width), 1, calc.min(3, figures.len()))
  grid(columns: (1fr,) * column-count, row-gutter: 0.8em, align: center, ..figures)
})
#let part(title) = [#heading(level: 1, numbering: none, title) <part>]
#let listing(body) = {
  set text(size: 9pt)
  set par(justify: false, leading: 0.42em)
  layout(space => block(breakable: measure(body, width: space.width).height > max-unbroken-height, align(left, body)))
}
#let appendices(title, hide-parent: true, body) = {
  state("appendix-state", none).update(title)
  counter(heading).update(0)
  set heading(numbering: (..n) => if n.pos().len() == 1 { numbering("A", ..n) }, supplement: [Appendix])
  show heading.where(level: 1, numbering: none): none
  body
}

#set document(title: [$title$])
#set page(paper: "us-letter", margin: (x: 0.9in, y: 0.75in), numbering: "1")
#set text(size: 10.5pt, lang: "en")
#set par(justify: true, leading: 0.62em)
#set heading(numbering: (..n) => if n.pos().len() == 1 { numbering("1", ..n) }, hanging-indent: 0pt)
#show heading.where(level: 1): set heading(supplement: [Chapter])
#show heading.where(level: 1): it => {
  for kind in ("quarto-float-fig", "quarto-float-tbl") { counter(figure.where(kind: kind)).update(0) }
  if it.at("label", default: none) == <part> {
    return block(above: 3em, sticky: true, text(size: 11pt, tracking: 1pt, fill: luma(90), upper(it.body)))
  }
  set text(size: 19pt, fill: accent)
  block(above: 2em, below: 0.8em, sticky: true, it)
}
#show heading.where(level: 2): it => block(above: 1.4em, below: 0.7em, sticky: true, text(size: 13pt, it.body))
#show link: set text(fill: accent)
#show ref: set text(fill: accent)
#show raw.where(block: true): set text(size: 7.2pt)

#set figure(numbering: chapter-numbered, gap: 0.6em)
#show figure: set block(above: 1.3em, below: 1.3em)
#show figure.where(kind: "quarto-float-tbl"): set block(breakable: true)
#show figure.caption: it => block(width: 100%, sticky: it.position == top, align(left, text(size: 9.5pt, it)))
#set table(inset: (x: 5pt, y: 2.8pt), stroke: (_, y) => if y == 0 { (bottom: 0.6pt) }, fill: (_, y) => if y > 0 and calc.even(y) { luma(246) })
#show table: set text(size: 9pt)
#show table: set par(justify: false)
#show table.cell.where(y: 0): strong

#page(numbering: none)[
  #set par(justify: false)
  #v(0.8in)
  #text(size: 30pt, weight: "bold", fill: accent)[$title$]

  #text(size: 15pt)[$subtitle$]

  $for(by-author)$$it.name.literal$$sep$, $endfor$
  #v(0.5in)
  #show outline.entry: it => if it.element.numbering != none or it.element.body != [Appendices] { it }
  #outline(title: none, depth: 1)
]
