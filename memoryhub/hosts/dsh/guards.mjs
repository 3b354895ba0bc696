// Guards are decided from a copy on disk, so they cost no request and hold while the server is down.
import { DEADLINE_MS, attempt, builtin, placeOf } from './hub.mjs'
import { fired } from './matching.mjs'

const [fs, path] = [builtin('fs'), builtin('path')]

/** The top of the checkout that a folder is in. A worktree has its own. */
function topOf(folder) {
  if (fs.existsSync(path.join(folder, '.git'))) return folder
  return path.dirname(folder) === folder ? undefined : topOf(path.dirname(folder))
}

const rootOf = ({ header: { cwd } }) => topOf(cwd) ?? cwd
const load = (file) => JSON.parse(fs.readFileSync(file, 'utf8'))

/** By a rename, as another dsh may be reading it. */
function save(file, value) {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(`${file}.${process.pid}`, JSON.stringify(value))
  fs.renameSync(`${file}.${process.pid}`, file)
}

export class Guards {
  #calls = new Map() // firing id -> what matched. It may hold a secret, so the disk gets only the guard's pattern
  #reporting = Promise.resolve()

  constructor(hub) {
    this.hub = hub
    this.firings = `${hub.folder}/firings`
  }

  #copyPath(session) {
    const name = builtin('crypto').createHash('sha256').update(rootOf(session)).digest('hex')
    return `${this.hub.folder}/guards/${name}.json`
  }

  keep(session, guards) {
    if (!Array.isArray(guards)) return // the server could not read them
    if (guards.length) save(this.#copyPath(session), guards)
    else fs.rmSync(this.#copyPath(session), { force: true })
  }

  /** The guards that fire on a call. If any blocks it, those alone. */
  check({ name, arguments: args, agent: { session } }, cwd = session.header.cwd) {
    const found = fired(load(this.#copyPath(session)), name, args, cwd, rootOf(session))
    const firing = found.filter(({ mode }) => mode === found[0].mode)
    for (const guard of firing) attempt(() => this.#note(session.header, name, guard))
    return firing
  }

  #note({ id: session, cwd }, tool, { lesson, mode, call, command, path: pattern }) {
    const firing = { id: crypto.randomUUID(), lesson, mode, tool, call: command || pattern, time: new Date() }
    this.#calls.set(firing.id, call)
    save(`${this.firings}/${firing.id}.json`, { cwd, session, firing })
  }

  /** Sends the firings that wait, an earlier run's too. Those that cannot be sent wait on. */
  report() {
    return (this.#reporting = this.#reporting.then(() => attempt(() => this.#send())))
  }

  async #send() {
    for (const name of fs.readdirSync(this.firings).filter((name) => name.endsWith('.json'))) {
      const note = await attempt(() => load(`${this.firings}/${name}`))
      if (note) {
        const firings = [{ ...note.firing, call: this.#calls.get(note.firing.id) ?? note.firing.call }]
        const body = { ...(await placeOf(note)), session: note.session, firings }
        await this.hub.ask('guards/firings', { body, ms: DEADLINE_MS.send }).catch((error) => {
          if (!error.isFinal && ![403, 404].includes(error.status)) throw error
        })
        this.#calls.delete(note.firing.id)
      }
      fs.rmSync(`${this.firings}/${name}`, { force: true })
    }
  }
}
