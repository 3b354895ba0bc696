// Requests to the server, and the helpers that keep a failure or a long wait away from the user's turn.
import { describe } from './checkout.mjs'
import { isKeptOut } from './kept_out.mjs'

export const DEADLINE_MS = { context: 3000, flush: 2000, prepare: 35000, tool: 20000, send: 20000 }
const LONGEST_PAUSE_MS = 3_600_000

export const builtin = (module) => process.getBuiltinModule(`node:${module}`)

export async function attempt(action) {
  try {
    return await action()
  } catch {
    return undefined
  }
}

/** Whether `promise` settled in time. */
export function within(ms, promise) {
  let timer
  const late = new Promise((resolve) => (timer = setTimeout(resolve, ms, false)))
  return Promise.race([promise.then(() => true, () => true), late]).finally(() => clearTimeout(timer))
}

export class Refused extends Error {
  constructor(status, message) {
    super(message)
    this.status = status
    this.isFinal = [409, 413, 422].includes(status) // sending the same again cannot help
  }
}

export class KeptOut extends Refused {
  constructor() {
    super(403, 'The user keeps this folder out of memoryhub. Carry on without it.')
  }
}

export class Hub {
  isStalled = false // the last wait ran out: nothing waits again until a background request gets through
  #pauses = new Map() // route -> the time before which the server does not want to hear from us again

  constructor(folder, onStall) {
    this.folder = folder
    this.onStall = onStall
  }

  stall() {
    this.isStalled = true
    this.onStall()
  }

  async request(route, { body, query, ms, signal }) {
    if (Date.now() < this.#pauses.get(route)) throw new Refused(429, 'memoryhub is busy. Carry on without it.')
    const read = (path) => builtin('fs').readFileSync(path, 'utf8').trim()
    const { url, token, token_file } = JSON.parse(read(`${this.folder}/connection.json`))
    const timeout = AbortSignal.timeout(ms)
    try {
      const response = await fetch(`${url}/api/v1/${route}${query ? `?${new URLSearchParams(query)}` : ''}`, {
        method: body ? 'POST' : 'GET',
        headers: { authorization: `Bearer ${token || read(token_file)}`, 'content-type': 'application/json' },
        body: body && JSON.stringify(body),
        redirect: 'error',
        signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
      })
      const after = response.headers.get('retry-after')
      if (after && !response.ok) {
        const pause = /^\d+$/.test(after) ? after * 1000 : Date.parse(after) - Date.now()
        this.#pauses.set(route, Date.now() + Math.min(pause, LONGEST_PAUSE_MS))
      }
      const answer = await response.json()
      this.isStalled = false
      if (!response.ok) throw new Refused(response.status, answer.error)
      return answer
    } catch (error) {
      if (timeout.aborted) this.stall()
      throw error
    }
  }

  /** For requests that the agent waits on. */
  ask(route, options) {
    return this.isStalled ? Promise.reject(new Error('memoryhub is not answering')) : this.request(route, options)
  }
}

const places = new Map()

/** Where a session works, for a server that cannot see this disk. Every request about a session needs it. */
export async function placeOf({ cwd }) {
  if (!places.has(cwd)) places.set(cwd, describe(cwd))
  const place = await places.get(cwd)
  if (isKeptOut(place)) throw new KeptOut()
  return place
}
