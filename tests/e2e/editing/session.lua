-- What a user does, through Neovim's own commands. The bound only turns a hang into a failure.
local function await(what, condition)
  assert(vim.wait(300000, condition, 5), 'gave up waiting for ' .. what)
end

local function text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, false), '\n')
end

local function holds(part)
  return function() return text():find(part, 1, true) ~= nil end
end

local function go_to(pattern)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search([[\V]] .. pattern) > 0, pattern)
end

vim.cmd.edit('factory.ub')
await('the server', function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)

go_to('Où')
assert(vim.fn.synIDattr(vim.fn.synID(vim.fn.line('.'), vim.fn.col('.'), 1), 'name') == 'String')
go_to('  locals')
vim.cmd('normal o# why')
assert(holds('  locals: {\n    # why\n')(), text())

-- The fault and its fix stand after an emoji.
vim.cmd([[%s/{{ input.title/{{ input.titel/]])
await('a diagnostic', function() return #vim.diagnostic.get(0) == 1 end)
local fault = vim.diagnostic.get(0)[1]
local under = vim.api.nvim_buf_get_text(0, fault.lnum, fault.col, fault.end_lnum, fault.end_col, {})
assert(under[1] == 'input.titel', under[1])
go_to('titel')
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
await('the fix', holds('é😀 {{ input.title }}'))
await('no diagnostic', function() return #vim.diagnostic.get(0) == 0 end)

go_to([[{{ resource.id.\zshex]])
local position = vim.lsp.util.make_position_params(0, 'utf-16')
local client = vim.lsp.get_clients({ bufnr = 0 })[1]
local items = client:request_sync('textDocument/completion', position, 300000).result.items
assert(vim.iter(items):any(function(item) return item.label == 'byte-length' end), vim.inspect(items))

go_to([[zone: input.\zszone]])
vim.lsp.buf.hover()
await('the hover', function() return vim.b.lsp_floating_preview ~= nil end)
local shown = text(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview))
assert(shown:find('input.zone: string', 1, true) and shown:find('Où 🌍', 1, true), shown)

go_to([[{{ resource.\zsid]])
vim.lsp.buf.rename('token')
await('the rename', holds('{ from: resource.id, to: resource.token }'))
assert(holds('😀{{ resource.token.hex }}')())
vim.lsp.buf.format({ timeout_ms = 300000 })

go_to([[site.\zspage]])
vim.lsp.buf.definition()
await('the library', function() return vim.fn.expand('%:t') == 'page.ub' end)
await('the server', function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
go_to('wide')
vim.lsp.buf.rename('broad')
await('the rename', holds('broad'))

vim.cmd.wall()
print('all is well')
