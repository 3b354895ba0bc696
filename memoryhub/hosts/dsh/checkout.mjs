// The git checkout that a session works in: what the server is told of it, and keeping its skills up to date.
const [fs, os, path, util, processes] = ['fs', 'os', 'path', 'util', 'child_process'].map((name) =>
  process.getBuiltinModule(`node:${name}`),
)
const GIT_MS = 1000
const MOST_ROOTS = 3
const pulled = new Map() // a working tree's top -> the server's mark of the skills that it was last given
const tops = new Map() // cwd -> that top

const git = (folder, ...args) =>
  util
    .promisify(processes.execFile)('git', ['-C', folder, ...args], { timeout: GIT_MS, windowsHide: true })
    .then(({ stdout }) => stdout.trim().split(/\r?\n/).filter(Boolean))
    .catch(() => [])

const isSame = (one, other) => fs.existsSync(other) && fs.realpathSync(one) === fs.realpathSync(other)

/** A submodule is a part of its parent. A repository in the home folder holds settings, not the projects below. */
export async function describe(cwd, folder = cwd) {
  const asked = ['--path-format=absolute', '--git-common-dir', '--show-toplevel', '--show-superproject-working-tree']
  const [[common, top, parent], remotes] = await Promise.all([
    git(folder, 'rev-parse', ...asked),
    git(folder, 'config', '--get-regexp', String.raw`^remote\..*\.url$`),
  ])
  const isDotfiles = (repository) => isSame(repository, os.homedir()) && !isSame(repository, cwd)
  if (parent && !isDotfiles(parent)) return describe(cwd, parent)
  if (!top || isDotfiles(top)) return { cwd, git_root: '', git_remote: '' }
  tops.set(cwd, top)
  const line = remotes.find((each) => each.startsWith('remote.origin.url ')) ?? remotes[0] ?? ''
  const remote = line.slice(line.indexOf(' ') + 1).replace(/\/\/[^/]*@/, '//')
  const roots = remote ? [] : await git(folder, 'rev-list', '--max-parents=0', '--branches', '--reflog')
  const root = common.replace(/\/\.(git|bare)$/, '')
  return { cwd, git_root: root, git_remote: remote, git_commit: roots.slice(-MOST_ROOTS).join(' ') }
}

/** The server gives `skills` only for a checkout that it cannot write to itself. */
export function pull(folder, cwd, skills) {
  const top = tops.get(cwd)
  if (!top || typeof skills !== 'string' || pulled.get(top) === skills) return
  pulled.set(top, skills)
  if (!skills && !fs.existsSync(path.join(top, '.agents', 'skills'))) return
  const { python, package: parent } = JSON.parse(fs.readFileSync(path.join(folder, 'connection.json'), 'utf8'))
  const env = { ...process.env, PYTHONPATH: parent }
  const options = { cwd: path.dirname(folder), env, stdio: 'ignore', windowsHide: true }
  const child = processes.spawn(python, ['-P', '-m', 'memoryhub', 'pull', '--connection', folder, top], options)
  child.on('error', () => {})
  child.unref()
}
