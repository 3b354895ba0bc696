// Answering the server's tasks in the background with dsh's own model. It gives none without the user's consent.
import { DEADLINE_MS, attempt, placeOf } from './hub.mjs'

const LOOK_MS = { first: 1000, longest: 300_000 } // a review may become due long after the turn, once a session is idle
const ANSWER_MS = 300_000
const THINKING_TOKENS = 8000 // dsh's models think first, out of the same allowance as the reply

export class Tasks {
  #routes = new Map() // cwd -> the provider and model that the user last worked with there
  #lookMs = LOOK_MS.first
  #stopping = new AbortController()
  #working = Promise.resolve()
  #timer

  constructor(ctx, hub) {
    this.ctx = ctx
    this.hub = hub
  }

  watch(session) {
    if (session.header.origin === 'subagent') return
    const { provider, model } = session.requestHeader().config
    this.#routes.set(session.header.cwd, { provider, model })
    this.#lookIn(LOOK_MS.first)
  }

  stop() {
    clearTimeout(this.#timer)
    this.#stopping.abort()
  }

  #lookIn(ms) {
    clearTimeout(this.#timer)
    this.#lookMs = ms
    if (this.#stopping.signal.aborted || !this.#routes.size) return
    this.#timer = setTimeout(() => (this.#working = this.#working.then(() => this.#look())), ms).unref()
  }

  async #look() {
    for (const [cwd, route] of this.#routes) {
      // Any failure leaves the folder alone until the user's next turn there, so that nothing is paid for in a loop.
      if (!(await attempt(() => this.#workThrough(cwd, route)))) this.#routes.delete(cwd)
    }
    this.#lookIn(Math.min(this.#lookMs * 2, LOOK_MS.longest))
  }

  /** Resolves to whether every task was answered. */
  async #workThrough(cwd, route) {
    const [place, signal] = [await placeOf({ cwd }), this.#stopping.signal]
    const tool = (name, args) =>
      this.hub.request(`tools/${name}`, { body: { ...place, args }, ms: DEADLINE_MS.prepare, signal })
    for (let task; (task = await tool('learn_next', { background: true })).task; ) {
      const answer = async (prompt) => {
        const outcome = await this.#complete(route, task, prompt)
        await tool('learn_submit', { task: task.task, model: route.model, ...outcome })
        return !outcome.failed
      }
      const isAnswered = await answer(task.prompt).catch((error) => {
        if (error.status === 422) return answer(`${task.prompt}\n\nAn earlier reply was refused: ${error.message}`)
        if ([404, 409].includes(error.status)) return true // the task has gone meanwhile
        throw error
      })
      if (!isAnswered) return false
    }
    return true
  }

  async #complete(route, { system, max_tokens }, text) {
    const options = {
      ...{ ...route, system, maxTokens: max_tokens + THINKING_TOKENS },
      messages: [{ role: 'user', content: [{ type: 'text', text }] }],
      signal: AbortSignal.any([this.#stopping.signal, AbortSignal.timeout(ANSWER_MS)]),
    }
    let [reply, usage] = ['', undefined]
    try {
      for await (const chunk of this.ctx.get('llm').stream(options)) {
        if (chunk.type === 'text-delta') reply += chunk.text
        if (chunk.type === 'usage') {
          const { inputTokens, cacheReadTokens = 0, cacheWriteTokens = 0, outputTokens } = chunk.usage
          usage = { input: inputTokens + cacheReadTokens + cacheWriteTokens, output: outputTokens }
        }
        if (chunk.type === 'finish' && chunk.reason.kind !== 'stop') {
          throw new Error(chunk.reason.failure?.message ?? chunk.reason.kind)
        }
      }
      return { reply, usage }
    } catch (error) {
      return { reply: error.message, usage, failed: true }
    }
  }
}
