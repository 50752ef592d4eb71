-- Does in Neovim what a user would, and prints what they would see.

local function say(label, text)
  io.stdout:write(label .. ": " .. text .. "\n")
end

local function wait_for(what, find)
  assert(vim.wait(300000, function() return find() ~= nil end, 20), "there was no " .. what)
  return find()
end

local function matching(texts, pattern)
  return vim.iter(texts):find(function(it) return it:find(pattern) end)
end

vim.cmd.edit("fee.py")
local source = vim.api.nvim_get_current_buf()

local function lens(pattern)
  return wait_for("lens", function()
    return matching(vim.tbl_map(function(it) return it.command.title end, vim.lsp.codelens.get(source)), pattern)
  end)
end

local gap = wait_for("gap", function() return vim.diagnostic.get(source)[1] end)
say("gap", ("%d:%d %s"):format(gap.lnum + 1, gap.col + 1, gap.message))
say("lens", lens("mcdc"))

vim.api.nvim_win_set_cursor(0, { gap.lnum + 1, gap.col })
vim.lsp.buf.hover()
local float = wait_for("hover", function() return vim.b[source].lsp_floating_preview end)
say("hover", matching(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(float), 0, -1, true), "never"))

vim.lsp.buf.code_action({ apply = true })
say("opened", wait_for("test", function() return vim.api.nvim_buf_get_name(0):match("test_.*") end))

assert(vim.system({ "glasstest", "cover" }):wait().code == 0)
say("lens", lens("mcdc 2/2"))
say("gaps", #vim.diagnostic.get(source))
