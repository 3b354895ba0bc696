// Which folders of this machine are never recorded. memoryhub/files/kept_out.py is its twin, and says why.
const [fs, os, path] = ['fs', 'os', 'path'].map((module) => process.getBuiltinModule(`node:${module}`))

const ONLY = /^only /i

function listed() {
  const file = path.join(os.homedir(), '.memoryhub-folders')
  const text = fs.existsSync(file) ? new TextDecoder('utf-8', { fatal: true }).decode(fs.readFileSync(file)) : ''
  return text.split(/[\r\n]/).map((line) => line.trim()).filter((line) => line && !line.startsWith('#'))
}

const isMarked = (folder) =>
  fs.existsSync(path.join(folder, '.memoryhub-ignore')) ||
  (path.dirname(folder) !== folder && isMarked(path.dirname(folder)))

const plain = (text) => `${text.replaceAll('\\', '/').toLowerCase().replace(/\/\*\*$/, '').replace(/\/+$/, '')}/`

const expanded = (given) => given.trim().replace(/^"+|"+$/g, '').replace(/^~(?=$|[\\/])/, () => os.homedir())

const withoutLinks = (given) =>
  expanded(given).replace(/^[^*]*(?=[\\/]|$)/, (folder) =>
    path.isAbsolute(folder) && fs.existsSync(folder) ? fs.realpathSync(folder) : folder,
  )

export function fits(given, folder) {
  const pattern = plain(expanded(given))
  const [first, ...rest] = (/^(\/|.:)/.test(pattern) ? pattern : `*/${pattern}`).split('*')
  const place = plain(folder)
  let at = first.length
  for (const piece of rest) {
    if ((at = place.indexOf(piece, at)) < 0) return false
    at += piece.length
  }
  return place.startsWith(first)
}

export function isKeptOut({ cwd, git_root }) {
  try {
    const folders = [cwd, git_root, fs.existsSync(cwd) && fs.realpathSync(cwd)].filter(Boolean)
    const anyFits = (patterns) =>
      [...patterns, ...patterns.map(withoutLinks)].some((pattern) => folders.some((folder) => fits(pattern, folder)))
    const lines = listed()
    const only = lines.filter((line) => ONLY.test(line)).map((line) => line.replace(ONLY, ''))
    const never = lines.filter((line) => !ONLY.test(line))
    return folders.some(isMarked) || anyFits(never) || (only.length > 0 && !anyFits(only))
  } catch {
    return true
  }
}
