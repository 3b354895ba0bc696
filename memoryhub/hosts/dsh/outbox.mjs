// Sending sessions' events to the server.
import { DEADLINE_MS, KeptOut, attempt, builtin, placeOf } from './hub.mjs'
import { textOf } from './messages.mjs'

const RETRY_MS = { first: 500, longest: 15000 }
const REQUEST_CHARS = 1_000_000
const TEXT_CHARS = 1_000_000
const SENT_TYPES = new Set([
  'turn/start', 'turn/end', 'user/message', 'system/message', 'assistant/message', 'tool/call', 'tool/result',
])

const eventsOf = (session, from) => session.snapshotEvents?.(from) ?? session.events.slice(from)

function slimBlock({ type, text, id, toolCallId, isError, content }) {
  if (type === 'reasoning') return { type, size: text.length }
  return { type, text: text?.slice(0, TEXT_CHARS), id, toolCallId, isError, content: content?.map(slimBlock) }
}

function slimMessage(message, keepsText) {
  const { source: { kind, plugin, callId } = {}, toolCallId, isError } = message
  const body = keepsText ? { content: message.content.map(slimBlock) } : { size: textOf(message).length }
  return { source: { kind, plugin, callId }, toolCallId, isError, ...body }
}

/** An event less what the server would drop: stream copies, images, reasoning and the host's own text. */
function slim({ type, seq, time, data, surfaceOp, sourceEventSeqs }) {
  if (!SENT_TYPES.has(type)) return { type, seq }
  const replacing = surfaceOp?.op ? { surfaceOp, sourceEventSeqs } : undefined
  const { turn, step, callId, name, reason, message } = data
  const kept =
    type === 'user/message'
      ? slimMessage(data, replacing || data.source.kind === 'user')
      : {
          ...{ turn, step, callId, name, arguments: data.arguments?.slice(0, TEXT_CHARS) },
          reason: reason && { kind: reason.kind },
          message: message && slimMessage(message, type !== 'system/message'),
        }
  return { type, seq, time, data: kept, ...replacing }
}

/** Sends events in order. dsh's own log is the queue: a note on disk only names a session that has more to send. */
export class Outbox {
  #logs = new Map() // session id -> { header, read, sent, sending, boundary }
  #retryMs = RETRY_MS.first
  #timer

  constructor(ctx, hub) {
    this.ctx = ctx
    this.hub = hub
    this.notes = `${hub.folder}/pending`
  }

  #notePath = (id) => `${this.notes}/${Buffer.from(id).subarray(-100).toString('hex')}.json`

  note({ header: { id } }) {
    builtin('fs').mkdirSync(this.notes, { recursive: true })
    builtin('fs').writeFileSync(this.#notePath(id), JSON.stringify({ id }))
  }

  /** Resolves to whether the server now has everything. */
  send(session) {
    const { header } = session
    if (!this.#logs.has(header.id)) this.#logs.set(header.id, { header, sent: 0, sending: Promise.resolve() })
    const log = this.#logs.get(header.id)
    log.read = (from) => eventsOf(session, from)
    return this.#queue(log)
  }

  sending = (session) => this.#logs.get(session.header.id)?.sending ?? Promise.resolve()
  all = () => Promise.all([...this.#logs.values()].map((log) => log.sending))
  stop = () => clearTimeout(this.#timer)

  async release(session) {
    await this.sending(session)
    this.#logs.delete(session.header.id)
  }

  #queue(log) {
    return (log.sending = log.sending.then(() => this.#deliver(log).then(() => true, () => this.retryLater())))
  }

  /** Nothing for a session that was ever kept out: sending its end would send its beginning too. */
  async #placeOf(header) {
    const [fs, note] = [builtin('fs'), this.#notePath(header.id)]
    const mark = `${this.hub.folder}/kept-out/${builtin('path').basename(note)}`
    try {
      if (!fs.existsSync(mark)) return await placeOf(header)
    } catch (error) {
      if (!(error instanceof KeptOut)) throw error
      fs.mkdirSync(builtin('path').dirname(mark), { recursive: true })
      fs.writeFileSync(mark, '')
    }
    fs.rmSync(note, { force: true })
  }

  async #deliver(log) {
    const { id, origin, parentSession } = log.header
    const place = await this.#placeOf(log.header)
    if (!place) return
    const session = { id, host: 'dsh', ...place, ...(origin && { origin, parentSession }) }
    const waiting = log.read(log.sent)
    // A fork opens with its parent's events. The row that says so comes after them, perhaps in another request.
    const inherited = waiting.findLastIndex(({ type, data }) => type === 'session/end-seed' && data.inherited)
    for (let at = 0; at < waiting.length; ) {
      const events = []
      for (let size = 0; at < waiting.length && size < REQUEST_CHARS; at++) {
        events.push({ ...slim(waiting[at]), ...(at < inherited && { inherited: true }) })
        size += JSON.stringify(events.at(-1)).length
      }
      await this.hub.request('ingest', { body: { session, events }, ms: DEADLINE_MS.send }).catch((error) => {
        if (!error.isFinal) throw error
        this.ctx.logger.warn(`memoryhub refused part of session ${id}: ${error.message}`)
      })
      log.sent += events.length
      log.boundary = events.findLast(({ type }) => type.startsWith('turn/'))?.type ?? log.boundary
    }
    const isIdle = log.boundary !== 'turn/start' && !log.read(log.sent).some(({ type }) => type === 'turn/start')
    if (isIdle || log.isStored) builtin('fs').rmSync(this.#notePath(id), { force: true })
  }

  retryLater() {
    this.#timer ??= setTimeout(() => this.#catchUp(), this.#retryMs).unref()
    return false
  }

  async #catchUp() {
    const fs = builtin('fs')
    const isUp = await attempt(() => this.hub.request('tools', { ms: DEADLINE_MS.context }))
    let isDone = Boolean(isUp)
    for (const file of (isUp && (await attempt(() => fs.readdirSync(this.notes)))) || []) {
      const { id } = (await attempt(() => JSON.parse(fs.readFileSync(`${this.notes}/${file}`, 'utf8')))) ?? {}
      const log = this.#logs.get(id) ?? (await attempt(() => this.#stored(id)))
      if (log && !(await this.#queue(log))) isDone = false
    }
    this.#timer = undefined
    this.#retryMs = isDone ? RETRY_MS.first : Math.min(this.#retryMs * 1.5, RETRY_MS.longest)
    if (!isDone) this.retryLater()
  }

  /** A session that an earlier run of dsh could not send. */
  async #stored(id) {
    const handle = await this.ctx.get('sessionPersistence').open(id, 'read')
    try {
      const { events } = await handle.read()
      const read = (from) => events.slice(from)
      return { header: handle.header, read, sent: 0, sending: Promise.resolve(), isStored: true }
    } finally {
      await handle.close()
    }
  }
}
