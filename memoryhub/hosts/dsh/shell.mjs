// The twin of text/calls/shell.py, which has the reasons. Change both: the same cases test them.
export const [POSIX, POWERSHELL, CMD] = ['\\', '`', '^']
const MAX_DEPTH = 20

export const setOf = (words) => new Set(words.trim().split(/\s+/))
const KEYWORDS = setOf('if then elif else while until do ! .')
const WRAPPERS = new Map(Object.entries({
  sudo: '-u -g', doas: '-u', env: '-u', 'cross-env': '', time: '', nohup: '', nice: '-n', exec: '',
  timeout: '-s -k', command: '', xargs: '-I -n -P -L -d', call: '', wsl: '-d -u',
}))
const SHELLS = new Map(Object.entries({
  sh: POSIX, bash: POSIX, zsh: POSIX, dash: POSIX, powershell: POWERSHELL, pwsh: POWERSHELL, cmd: CMD,
}))
const EVALUATORS = setOf('eval iex invoke-expression')
const CHANGES_FOLDER = setOf('cd chdir pushd popd set-location sl push-location pop-location')

export const slashed = (path) => path.replaceAll('\\', '/')
export const programName = (word) =>
  slashed(word).split('/').at(-1).toLowerCase().replace(/^@|\.(exe|cmd|bat|ps1)$/g, '')
export const joined = (folder, path) => (!folder || /^([\\/~$%]|.:)/.test(path) ? '' : `${folder}/`) + slashed(path)

class Unparsed extends Error {}

export function parse(line, dialect = POSIX) {
  try {
    return new Reader(line, dialect).read('', '', 0)
  } catch (error) {
    if (error instanceof Unparsed) return []
    throw error
  }
}

function programAt(words) {
  let [at, wrapper] = [0, undefined]
  for (; at < words.length; at++) {
    const word = words[at]
    if (word[0] === '$' && words[at + 1] === '=') at++
    else if (WRAPPERS.has(programName(word)) && !(word === 'command' && ['-v', '-V'].includes(words[at + 1]))) {
      wrapper = setOf(WRAPPERS.get(programName(word)))
    } else if (wrapper && /^[-\d]/.test(word)) at += wrapper.has(word)
    else if (!KEYWORDS.has(word) && !/^[\p{L}_][\p{L}\d_]*=/u.test(word)) break
  }
  return at
}

function commandOf(all, outputs, folder) {
  const start = programAt(all)
  const words = all.slice(start)
  return { prefix: all.slice(0, start), words, program: programName(words[0] ?? ''), outputs, folder }
}

function scriptOf({ program, words }, dialect) {
  if (EVALUATORS.has(program)) return [words.slice(1).join(' '), dialect]
  const inner = SHELLS.get(program)
  const option = inner === POSIX ? /^-(?=\p{L}+$).*c/u : /^(-c|-command|\/\/?c|\/k)$/i
  const at = inner ? words.findIndex((word) => option.test(word)) : -1
  return at < 0 ? [] : [words.slice(at + 1, inner === POSIX ? at + 2 : undefined).join(' '), inner]
}

class Reader {
  at = 0
  documents = []

  constructor(text, dialect) {
    this.text = text.replaceAll('\r\n', '\n')
    this.dialect = dialect
  }

  take(...options) {
    const option = options.find((each) => this.text.startsWith(each, this.at)) ?? ''
    this.at += option.length
    return option
  }

  until(end) {
    const [start, stop] = [this.at, this.text.indexOf(end, this.at)]
    if (stop < 0) throw new Unparsed()
    this.at = stop + end.length
    return this.text.slice(start, stop)
  }

  restOfLine() {
    const [start, end] = [this.at, this.text.indexOf('\n', this.at)]
    this.at = end < 0 ? this.text.length : end
    return this.text.slice(start, this.at)
  }

  read(closer, folder, depth) {
    if (depth > MAX_DEPTH) throw new Unparsed()
    const found = []
    const braces = this.dialect === POWERSHELL ? ['{', '}'] : ['{ ', '{\n', '}']
    const word = () => this.word(closer, (end) => found.push(...this.read(end, folder, depth + 1)))
    for (let words = [], outputs = [], mark; ; ) {
      if (this.take(' ', '\t', `${this.dialect}\n`)) continue
      if (this.take('#')) this.restOfLine()
      else if (this.take('((')) this.until('))')
      else if (this.take('(', '<(', '>(')) {
        const isArray = this.text.endsWith('=(', this.at)
        const inner = this.read(')', folder, depth + 1)
        if (!isArray) found.push(...inner)
      } else if ((mark = this.take('<<<', '<<-', '<<', '<&', '<', '&>>', '&>', '>>', '>&', '>|', '>'))) {
        while (this.take(' ', '\t'));
        const target = word()
        if (mark === '<<' || mark === '<<-') this.documents.push(target.replace(/^\\+/, ''))
        else if (mark.includes('>') && mark !== '>&') outputs.push(target)
      } else if ((mark = this.take('&&', '||', ...';&|\n)', ...braces, closer)) || this.at >= this.text.length) {
        if ((words.length || outputs.length) && (mark !== ')' || closer === ')')) {
          const command = commandOf(words, outputs, folder)
          const [script, dialect] = scriptOf(command, this.dialect)
          found.push(command, ...(script ? new Reader(script, dialect).read('', folder, depth + 1) : []))
          if (CHANGES_FOLDER.has(command.program)) {
            folder = joined(folder, command.words.slice(1).find((each) => !/^-|^\/d$/i.test(each)) ?? '$')
          }
        }
        words = []
        outputs = []
        if (mark === closer) return found
        if (!mark) throw new Unparsed()
        if (mark.endsWith('\n')) this.skipDocuments()
      } else {
        const text = word()
        if (!(['1', '2', '*'].includes(text) && this.text[this.at] === '>')) words.push(text)
      }
    }
  }

  skipDocuments() {
    for (const mark of this.documents.splice(0)) {
      while (this.restOfLine().replace(/^\t+/, '') !== mark && this.take('\n'));
    }
  }

  word(closer, substitute) {
    let opening = this.take("@'\n", '@"\n')
    if (opening) return this.until(`\n${opening[1]}@`)
    const ends = ` \t\n;&|<>()${closer}${this.dialect === POWERSHELL ? '{}' : ''}`
    let [text, isQuoted] = ['', false]
    for (let char; (char = this.text[this.at]) && (isQuoted || !ends.includes(char)); ) {
      const following = this.text[++this.at]
      if (char === this.dialect && following && ' \n"\'`$\\;&|<>()#^'.includes(following)) {
        this.at++
        text += following.replace('\n', '')
      } else if (char === '"') isQuoted = !isQuoted
      else if (char === "'" && !isQuoted && this.dialect !== CMD) text += this.until("'")
      else if (char === '$' && (opening = this.take('((', '{'))) text += `$${this.until(opening === '{' ? '}' : '))')}`
      else if ((char === '$' && this.take('(')) || (char === '`' && this.dialect === POSIX)) {
        substitute(char === '$' ? ')' : '`')
        text += '$()'
      } else text += char
    }
    if (isQuoted) throw new Unparsed()
    return text
  }
}
