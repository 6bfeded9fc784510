-- Outside the site, drops each chapter whose heading has the class `.web-only`, and any part that this leaves empty.
-- It also unwraps the tabs of an.tabs.
if quarto.doc.is_format("html") then return {} end

-- The title of the dropped chapter, by each identifier in it.
local dropped_titles = {}
-- The set of the dropped chapters' file names.
local dropped_files = {}

local function is_chapter(block) return block.t == "Header" and block.level == 1 end

local function is_part(block) return block.t == "Div" and block.classes:includes("quarto-book-part") end

-- Quarto marks the start of each source file with HTML comments. Returns the metadata in one, or nil.
local function parse_file_marker(block)
  local raw = block.t == "Para" and block.content[1] or block
  local encoded = raw.text and raw.text:match("quarto%-file%-metadata: (%S+)")
  return encoded and quarto.json.decode(quarto.base64.decode(encoded))
end

local function record_identifiers(block, title)
  local function record(element) dropped_titles[element.identifier] = title end
  pandoc.Blocks({ block }):walk({ Header = record, Div = record, Image = record, Figure = record })
end

local function drop_chapters(document)
  local kept = pandoc.Blocks({})
  local dropped_title, empty_part_index, current_file
  for _, block in ipairs(document.blocks) do
    local marker = parse_file_marker(block)
    current_file = marker and marker.bookItemFile or current_file
    if is_part(block) then
      dropped_title, empty_part_index = nil, #kept + 1
    elseif is_chapter(block) and block.classes:includes("web-only") then
      dropped_title = block.content
      dropped_files[pandoc.path.filename(current_file or "")] = true
      if empty_part_index then kept[empty_part_index].classes:insert("omitted") end
    elseif is_chapter(block) then
      if empty_part_index then kept[empty_part_index].classes = pandoc.List({ "quarto-book-part" }) end
      dropped_title, empty_part_index = nil, nil
    end
    if dropped_title and not marker then
      record_identifiers(block, dropped_title)
    else
      kept:insert(block)
    end
  end
  document.blocks = kept:filter(function(block) return not (is_part(block) and block.classes:includes("omitted")) end)
  return document
end

-- A cross-reference to a dropped chapter becomes its title.
local function replace_reference(cite)
  local title = dropped_titles[cite.citations[1].id]
  if title then return { pandoc.Quoted("DoubleQuote", title), pandoc.Space(), pandoc.Str("on the website") } end
end

-- A link to a dropped chapter becomes its text.
local function replace_link(link)
  local file, anchor = link.target:match("^([^#?]*)[^#]*#?(.*)$")
  if file == "" and dropped_titles[anchor] or file ~= "" and dropped_files[pandoc.path.filename(file)] then
    return link.content
  end
end

local function unwrap_tabs(div)
  if not div.classes:includes("panel-tabset") then return nil end
  if not div.classes:includes("untitled-in-print") then return div.content end
  return div.content:filter(function(block) return block.t ~= "Header" end)
end

return { { Pandoc = drop_chapters }, { Cite = replace_reference, Link = replace_link, Div = unwrap_tabs } }
