-- Adapts code, panels and notes to the PDF. typst-show.typ defines the functions that are called here.
local function create_raw_block(code) return pandoc.RawBlock("typst", code) end

local function wrap_blocks(function_name, blocks)
  return pandoc.List({ create_raw_block("#" .. function_name .. "[") }):extend(blocks):extend({ create_raw_block("]") })
end

-- Returns text as a Typst string. "<" is escaped, so that Quarto finds no shortcode in it.
local function quote_string(text)
  return '"' .. text:gsub('[\\"]', "\\%0"):gsub("<", "\\u{3c}") .. '"'
end

-- Typst converts "--" to a dash and "..." to an ellipsis. Pandoc has already converted the author's own, so any
-- that remain are data. Typst also parses "+", "-", "/", "=" and "1." as the start of a list or a heading.
function Str(word)
  for _, pattern in ipairs({ "%-[%-%d?]", "%.%.%.", "^[-+/=]+$", "^%d+%.$" }) do
    if word.text:find(pattern) then return pandoc.RawInline("typst", "#" .. quote_string(word.text) .. ";") end
  end
end

-- Code that is folded on the site is omitted.
function CodeBlock(code)
  if code.classes:includes("cell-code") and code.attributes["code-fold"] ~= "false" then return {} end
  return wrap_blocks("listing", { code })
end

function Para(paragraph)
  if #paragraph.content == 1 and paragraph.content[1].t == "Image" then
    return wrap_blocks("align(center)", { paragraph })
  end
end

local function has_content(block)
  local found = false
  local function record() found = true end
  block:walk({ Str = record, CodeBlock = record, Table = record })
  return found
end

local function convert_panels(div)
  local arguments = pandoc.List()
  local remainder = div:walk({
    Image = function(image)
      arguments:extend({ create_raw_block("["), pandoc.Plain(image), create_raw_block("],") })
      return {}
    end,
  })
  if #arguments == 0 then return nil end
  local blocks = pandoc.List(has_content(remainder) and { remainder } or {})
  return blocks:extend({ create_raw_block("#panels(") }):extend(arguments):extend({ create_raw_block(")") })
end

-- Pandoc stretches a pipe table with long source lines across the page. Without widths, Typst fits the content.
local function clear_column_widths(element)
  element.colspecs = element.colspecs:map(function(spec) return { spec[1] } end)
  return element
end

-- A sticky block stays on the same page as the block after it, which here is the table's note.
local function convert_table(div)
  local has_note = #div.content > 1
  return div.content:walk({
    Table = function(element)
      local blocks = wrap_blocks("fit-table", { clear_column_widths(element) })
      return has_note and wrap_blocks("block(sticky: true, below: 0.6em)", blocks) or blocks
    end,
    Para = function(note) return wrap_blocks("table-note", { note }) end,
  })
end

function Div(div)
  if div.classes:includes("panels") then return convert_panels(div) end
  -- A cell with no printed output would be an empty block, with spacing of its own.
  if div.classes:includes("cell") or div.classes:includes("cell-output") and #div.content == 0 then
    return div.content
  end
  if div.classes:includes("print-table") then return convert_table(div) end
  for _, class in ipairs({ "answer", "verdict-failed" }) do
    if div.classes:includes(class) then return wrap_blocks(class, div.content) end
  end
end
