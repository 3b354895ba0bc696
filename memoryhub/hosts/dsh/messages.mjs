// The messages that we put into a session: context, and stand-ins for old steps.
const SOURCE = 'plugin:memoryhub'

export const textOf = (message) => message.content.map((block) => block.text ?? '').join('\n')
const eventAt = (session, seq) => session.eventAt?.(seq) ?? session.events[seq]

/** The user is shown `notice`, as one line that stands for the message. */
export function ownMessage({ header }, text, notice) {
  const source = header.version >= 4 ? { kind: SOURCE } : { kind: 'plugin', plugin: 'memoryhub' }
  if (notice) Object.assign(source, { form: 'notice', summary: notice })
  return { id: crypto.randomUUID(), role: 'user', content: [{ type: 'text', text }], source }
}

const isOurs = ({ source }) => source.kind === SOURCE || source.plugin === 'memoryhub'

/**
 * Whether `seqs` are adjacent in the context and are whole steps, or earlier stand-ins of ours.
 * A tool call parted from its result breaks a session for good, so this does not take the server's word.
 */
function mayReplace(session, seqs) {
  const nodes = session.surface.nodes
  const at = nodes.indexOf(seqs[0])
  if (at < 0 || seqs.some((seq, index) => nodes[at + index] !== seq)) return false
  const unanswered = new Set()
  for (const { type, data } of seqs.map((seq) => eventAt(session, seq))) {
    if (type === 'assistant/message') {
      if (unanswered.size) return false
      for (const block of data.message.content) if (block.type === 'tool-call') unanswered.add(block.id)
    } else if (type === 'tool/result') {
      if (!unanswered.delete(data.message.toolCallId ?? data.message.source.callId)) return false
    } else if (type !== 'user/message' || !isOurs(data)) return false
  }
  const next = nodes[at + seqs.length]
  return !unanswered.size && (next === undefined || eventAt(session, next).type !== 'tool/result')
}

export function replace(session, { seqs, text }) {
  if (typeof text !== 'string' || !text.trim() || !mayReplace(session, seqs)) return
  const [first, last] = [seqs[0], seqs.at(-1)]
  const range = session.header.version >= 3 ? { startSeq: first, endSeq: last } : { start: first, end: last }
  const options = { surfaceOp: { op: 'replace', ...range }, sourceEventSeqs: seqs }
  session.append('user/message', ownMessage(session, text), options)
}
