// Forwards between dsh and a memoryhub server. `memoryhub connect dsh` installs it and overwrites these files.
// An error or a long wait in a listener would cost the user a turn, so each one catches everything and has a deadline.
import { pull } from './checkout.mjs'
import { commandLine } from './effects.mjs'
import { Guards } from './guards.mjs'
import { DEADLINE_MS, Hub, Refused, attempt, placeOf, within } from './hub.mjs'
import { ownMessage, replace, textOf } from './messages.mjs'
import { Outbox } from './outbox.mjs'
import { Tasks } from './tasks.mjs'

export const name = 'memoryhub'
export const inject = ['tools', 'systemPrompt']

const QUERY_CHARS = 4000
const OUTPUT_CHARS = 30_000
const TRANSIT_MS = 300 // an answer that the server finishes later than this before our deadline may miss it
const DOWN = Intl.DateTimeFormat().resolvedOptions().locale.startsWith('zh')
  ? 'memoryhub 没有响应，暂时无法回忆。对话稍后会补发。'
  : 'memoryhub is not answering, so nothing is recalled. This conversation will be sent later.'

const textOrNone = (value) => (typeof value === 'string' ? value : '')
const ends = (text, size) => (text.length > size ? `${text.slice(0, size / 2)}\n${text.slice(1 - size / 2)}` : text)

export function apply(ctx, { folder }) {
  const hub = new Hub(folder, () => outbox.retryLater())
  const outbox = new Outbox(ctx, hub)
  const guards = new Guards(hub)
  const tasks = new Tasks(ctx, hub)
  const registered = new Set()
  const states = new WeakMap()
  const stateOf = (session) => states.get(session) ?? states.set(session, { isStale: true, prompt: '' }).get(session)
  const named = async ({ header }) => ({ ...(await placeOf(header)), session: header.id })

  /** Waits for a send, but not twice for a server that hangs. */
  async function awaitSent(sending) {
    if (!hub.isStalled && !(await within(DEADLINE_MS.flush, sending))) hub.stall()
  }

  ctx.on('session/event', (session, { type }) => {
    if (type === 'compaction/summary') stateOf(session).compacted = true
    if (type === 'turn/end') {
      attempt(async () => (await outbox.send(session)) && guards.report())
      attempt(() => tasks.watch(session))
    }
    if (type !== 'turn/start') return
    stateOf(session).isStale = true
    attempt(() => outbox.note(session))
  })
  ctx.on('session/flush', (session) => attempt(() => awaitSent(outbox.sending(session))))
  ctx.on('session/disposed', (session) => attempt(() => outbox.release(session)))
  ctx.effect(() => async () => {
    tasks.stop()
    await awaitSent(outbox.all().then(() => guards.report()))
    outbox.stop()
  })
  outbox.retryLater()

  // The prompt is claimed before the system prompt is assembled, but logged only after.
  ctx.on('agent/inbox/claimed', ({ agent, message }) => {
    attempt(() => {
      if (message.source.kind !== 'user') return
      Object.assign(stateOf(agent.session), { isStale: true, prompt: textOf(message).slice(0, QUERY_CHARS) })
    })
  })

  function register({ name, description, parameters }) {
    ctx.tools.register({
      ...{ name, description, parameters },
      output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
      async execute(args, { agent: { session }, signal }) {
        if (name === 'history_read') await awaitSent(outbox.send(session))
        try {
          const body = { ...(await named(session)), args }
          return (await hub.ask(`tools/${name}`, { body, ms: DEADLINE_MS.tool, signal })).text
        } catch (error) {
          throw error instanceof Refused ? error : new Error('memoryhub is not reachable. Carry on without it.')
        }
      },
    })
    registered.add(name)
  }

  async function askContext(session, fields, signal) {
    const state = stateOf(session)
    const ms = DEADLINE_MS.context
    const body = { ...(await named(session)), ...fields, compacted: state.compacted, deadline_ms: ms - TRANSIT_MS }
    const answer = await hub.ask('context', { body, ms, signal })
    Object.assign(state, { compacted: false, isDown: false })
    attempt(() => guards.keep(session, answer.guards))
    attempt(() => pull(folder, session.header.cwd, answer.skills))
    return { system: answer.system, recall: textOrNone(answer.recall), notice: textOrNone(answer.notice) }
  }

  /** Once a turn. What cannot be fetched stays as it was, so an outage does not rewrite the prompt. */
  async function refresh(session, signal) {
    const state = stateOf(session)
    const q = state.prompt
    Object.assign(state, { isStale: false, prompt: '', condenses: true })
    const [place, ms] = [await placeOf(session.header), DEADLINE_MS.context]
    const event = session.header.origin === 'subagent' ? 'subagent' : undefined
    const sayDownOnce = (error) => {
      if (state.isDown || event || signal?.aborted || (error instanceof Refused && error.status < 500)) return {}
      state.isDown = true
      return { notice: DOWN }
    }
    const [context, tools] = await Promise.all([
      askContext(session, { q, event }, signal).catch(sayDownOnce),
      attempt(() => hub.ask('tools', { query: place, ms, signal })),
    ])
    if (typeof context.system === 'string') state.system = context.system
    state.news = context
    if (!tools) return
    state.tools = new Set(tools.items.map((tool) => tool.name))
    // Registering fails if another plugin has the name, and then that plugin keeps it.
    for (const tool of tools.items) if (!registered.has(tool.name)) await attempt(() => register(tool))
  }

  ctx.on('system-prompt/assemble', async (_assembly, context, next) => {
    const session = context.agent?.session
    if (!session) return next()
    const state = stateOf(session)
    const known = registered.size
    if (state.isStale) await attempt(() => refresh(session, context.signal))
    // The assembly on its way here was made before the new tools existed.
    if (registered.size > known) return ctx.systemPrompt.assemble(context)
    const assembly = await next()
    const extended = await attempt(() => ({
      ...assembly,
      tools: assembly.tools.filter(({ name }) => !registered.has(name) || state.tools?.has(name)),
      // As a variable, so that {{ }} in a memory is not read as a template.
      ...(state.system && {
        variables: { ...assembly.variables, memoryhub: state.system },
        sections: [...assembly.sections, { name: 'memoryhub', text: '{{memoryhub}}' }],
      }),
    }))
    return extended ?? assembly
  })

  async function condense(session, signal) {
    const state = stateOf(session)
    if (!state.condenses || hub.isStalled || !registered.has('history_read')) return
    state.condenses = false // for the rest of the turn, unless all of this works
    const sending = outbox.send(session)
    await awaitSent(sending)
    if (hub.isStalled || !(await sending)) return
    const answer = await hub.ask('stepwise/prepare', { body: await named(session), ms: DEADLINE_MS.prepare, signal })
    state.condenses = answer.enabled
    for (const replacement of answer.replacements) await attempt(() => replace(session, replacement))
  }

  ctx.on('agent/pre-step', async ({ agent: { session }, signal }, next) => {
    const decision = await next()
    if (decision.kind !== 'enter') return decision
    await attempt(() => condense(session, signal))
    const { recall, notice } = stateOf(session).news ?? {}
    if (!(recall || notice) || !decision.messages.length) return decision
    stateOf(session).news = undefined
    return { ...decision, messages: [...decision.messages, ownMessage(session, recall || notice, notice)] }
  })

  const firedBy = new WeakMap()

  ctx.on('tools/pre-execute', async (call, next) => {
    const fired = (await attempt(() => guards.check(call, ctx.get('workingDirectory')?.get(call.agent.session)))) ?? []
    firedBy.set(call, fired)
    return fired[0]?.mode === 'block' ? { kind: 'deny', reason: fired.map(({ reason }) => reason).join('\n') } : next()
  })

  /** What follows a call's result: its reminders, and the fix for its error. */
  async function afterCall(call, result) {
    const { session } = call.agent
    const fired = firedBy.get(call) ?? []
    if (fired[0]?.mode === 'block' || registered.has(call.name)) return []
    const messages = fired.map(({ reason, text }) => ownMessage(session, reason, `memoryhub: ${text.split('\n')[0]}`))
    const [output, command] = [textOf(result), commandLine(call.arguments)]
    // A command that exits with an error is no error to dsh.
    if (!result.isError && !(command && /^\[exit code: -?\d+\]$/m.test(output.slice(-300)))) return messages
    const fields = { event: 'failure', q: ends(output, OUTPUT_CHARS), command: command.slice(0, QUERY_CHARS) }
    const fix = await attempt(() => askContext(session, fields, call.signal))
    return fix?.recall ? [...messages, ownMessage(session, fix.recall, fix.notice)] : messages
  }

  ctx.on('tools/post-execute', async (call, result, next) => {
    const decision = await next()
    const messages = await attempt(() => afterCall(call, result))
    if (!messages?.length) return decision
    return { ...decision, additionalContexts: [...(decision.additionalContexts ?? []), ...messages] }
  })

  ctx.inject(['commands'], (scope) => {
    attempt(() =>
      scope.commands.register({
        name: 'distill',
        description: 'Show how much of this session memoryhub has condensed',
        async handler({ agent: { session } }) {
          try {
            await awaitSent(outbox.send(session))
            const { text } = await hub.ask('stepwise/report', { query: await named(session), ms: DEADLINE_MS.tool })
            return { kind: 'success', text }
          } catch (error) {
            return { kind: 'error', text: error instanceof Refused ? error.message : 'memoryhub is not reachable.' }
          }
        },
      }),
    )
  })
}
