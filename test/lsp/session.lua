-- Mends the first error by its code action, saves, and goes to a definition. Writes what it saw to seen.json.
local seen = {}

local function await_error(source)
  assert(vim.wait(20000, function() return (vim.diagnostic.get(0)[1] or {}).source == source end), "no error of " .. source)
  local found = vim.diagnostic.get(0)[1]
  seen[source] = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
  return { found.lnum + 1, found.col }
end

local succeeded, problem = pcall(function()
  local place = await_error("capc")
  vim.api.nvim_win_set_cursor(0, place)
  vim.lsp.buf.code_action({ apply = true })
  assert(vim.wait(20000, function() return #vim.diagnostic.get(0) == 0 end), "the error stays")
  vim.cmd.write()
  await_error("cc")
  vim.lsp.buf.definition()
  vim.wait(20000, function() return vim.api.nvim_win_get_cursor(0)[1] ~= place[1] end)
  seen.definition = vim.api.nvim_win_get_cursor(0)
end)
vim.fn.writefile({ vim.json.encode(succeeded and seen or problem) }, "seen.json")
vim.cmd("quitall!")
