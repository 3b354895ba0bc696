// Runs memoryhub's hook at OpenCode's events.
import { execFile } from 'node:child_process'

const { command, tools, mcp } = SETUP
const TIMEOUT_MS = 10_000

function run(event, fields) {
  return new Promise((resolve) => {
    const options = { timeout: TIMEOUT_MS, windowsHide: true }
    const child = execFile(command[0], [...command.slice(1), event], options, (_error, stdout) => resolve(stdout))
    child.stdin.on('error', () => {}).end(JSON.stringify(fields))
  })
    .then(JSON.parse)
    .catch(() => ({}))
}

class Denial extends Error {}

/** Whatever a plugin throws fails the turn or the call. */
function harmless(handlers) {
  const wrap = (handler) => (...input) =>
    handler(...input).catch((error) => {
      if (error instanceof Denial) throw error
    })
  return Object.fromEntries(Object.entries(handlers).map(([name, handler]) => [name, wrap(handler)]))
}

async function server({ client, directory }) {
  const sessions = new Map() // id -> promise of { fields, block }
  const background = new Set()

  async function hook(event, fields) {
    const { hookSpecificOutput: output, systemMessage: message } = await run(event, fields)
    if (message) client.tui.showToast({ body: { message, variant: 'info' } }).catch(() => {})
    return { context: output?.additionalContext, denial: output?.permissionDecisionReason }
  }

  /** The system block is not stored with a session, so each run of OpenCode asks for it anew. */
  async function start(id, source) {
    const parent = await client.session.get({ path: { id } }).then(({ data }) => data?.parentID, () => undefined)
    const fields = { session_id: parent ?? id, agent_id: parent && id, cwd: directory }
    return { fields, block: (await hook(parent ? 'subagent' : 'start', { ...fields, source })).context }
  }

  function session(id) {
    if (!sessions.has(id)) sessions.set(id, start(id, 'startup'))
    return sessions.get(id)
  }

  async function aboutCall(event, { tool, sessionID }, more) {
    return tools.includes(tool) ? hook(event, { ...(await session(sessionID)).fields, tool_name: tool, ...more }) : {}
  }

  return harmless({
    async config(config) {
      config.mcp = { memoryhub: mcp, ...config.mcp }
    },

    async 'chat.message'({ sessionID }, { message, parts }) {
      const { fields } = await session(sessionID)
      if (fields.agent_id || !parts.length) return
      const prompt = parts.flatMap((part) => (part.type === 'text' && !part.synthetic ? part.text : [])).join('\n')
      const { context } = await hook('prompt', { ...fields, prompt })
      const id = `${parts.at(-1).id}m` // parts are kept in the order of their ids
      if (context) parts.push({ id, sessionID, messageID: message.id, type: 'text', text: context, synthetic: true })
    },

    async 'experimental.chat.system.transform'({ sessionID }, { system }) {
      const block = sessionID && (await session(sessionID)).block
      if (block) system.push([...system.splice(-1), block].join('\n\n')) // some models take only one system message
    },

    async 'tool.execute.before'(call, { args }) {
      const { denial } = await aboutCall('before', call, { tool_input: args })
      if (denial) throw new Denial(denial)
    },

    async 'tool.execute.after'(call, result) {
      const error = result?.metadata?.exit ? result.output : ''
      const { context } = await aboutCall('after', call, { tool_input: call.args, error })
      if (context) result.output += `\n\n<memoryhub>\n${context}\n</memoryhub>`
    },

    async event({ event: { type, properties } }) {
      const id = properties?.sessionID
      if (!sessions.has(id)) return
      if (type === 'session.compacted') sessions.set(id, start(id, 'compact'))
      if (type !== 'session.idle') return
      const sending = session(id).then(({ fields }) => fields.agent_id || hook('stop', fields))
      background.add(sending)
      await sending
      background.delete(sending)
    },

    /** `opencode run` does not wait for event handlers. */
    async dispose() {
      await Promise.all(background)
    },
  })
}

export default { id: 'memoryhub', server }
