-- Keeps or drops the blocks `::: {.when flag="x"}` and `::: {.unless flag="x"}`, by the flags that an.show_if set.
-- It runs before Quarto's own filters, so that a dropped heading, figure or table is never numbered.
local flags = {}

local function abort_render(message)
  io.stderr:write("ERROR: ", quarto.doc.input_file, ": ", message, "\n")
  os.exit(1)
end

local function filter_div(block)
  if block.classes:includes("flags") then
    for name, value in pairs(block.attributes) do flags[name] = value == "True" end
    return {}
  end
  local expected = block.classes:includes("when")
  if not expected and not block.classes:includes("unless") then return nil end
  local name = block.attributes.flag or ""
  if flags[name] == nil then
    abort_render("no earlier cell has called an.show_if(" .. name .. "=...). Its cell must not have `include: false`.")
  end
  if flags[name] ~= expected then return {} end
  return block.content:walk({ traverse = "topdown", Div = filter_div }), false
end

local function check_inline_error(span)
  if span.classes:includes("inline-error") then abort_render("inline code failed with " .. pandoc.utils.stringify(span)) end
end

return { { traverse = "topdown", Div = filter_div }, { Span = check_inline_error } }
