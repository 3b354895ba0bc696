// The twin of text/calls/effects.py, which has the reasons. Change both: the same cases test them.
import { POSIX, POWERSHELL, joined, parse, setOf } from './shell.mjs'

const SHELL_TOOLS = setOf(`bash shell sh powershell pwsh execcommand shellcommand localshell runshellcommand
  runterminalcmd runterminalcommand runinterminal executecommand terminal`)
const WRITE_TOOLS = setOf(`write edit multiedit notebookedit create delete replace patch applypatch writefile editfile
  createfile deletefile writetofile searchreplace strreplace strreplaceeditor strreplacebasededittool
  replacestringinfile inserteditintofile`)
const PATH_KEYS = ['file_path', 'filePath', 'path', 'notebook_path', 'target_file']
const FOLDER_KEYS = ['workdir', 'cwd', 'dir_path', 'directory', 'working_directory']
const PATCH_HEAD = /^\*\*\* (?:Add File|Update File|Delete File|Move to): (.*)/gm
export const CHANGES_ALL = setOf('rm rmdir mv touch tee mkdir truncate del erase rd move remove-item move-item')
const CHANGES_LAST = setOf('cp ln rsync copy xcopy copy-item')
const CHANGES_FIRST = setOf('set-content add-content clear-content out-file new-item rename-item tee-object')
const NAMES_NO_FILE = new Set([
  '-value', '-encoding', '-itemtype', '-erroraction', '-exclude', '--exclude', '--exclude-from', '--include',
  '--files-from', 'touch -r', 'touch -d', 'touch -t', 'truncate -s', 'mkdir -m', 'sed -e', 'sed -f', 'perl -e',
])
const NAMES_TARGET = new Set(['-destination', '--target-directory', 'cp -t', 'ln -t'])

export const isWindows = (path) => /^(.:|\\\\)/.test(path)
const texts = (values) => values.filter((value) => typeof value === 'string' && value)
const patched = (patch) => [...patch.matchAll(PATCH_HEAD)].map(([, path]) => path.trim())

export function effects(tool, args, cwd) {
  const name = tool.toLowerCase().replaceAll('_', '')
  if (!SHELL_TOOLS.has(name) && !WRITE_TOOLS.has(name)) return [[], []]
  const fields = fieldsOf(args)
  if (name === 'patch' || name === 'applypatch') return [[], texts(Object.values(fields)).flatMap(patched)]
  if (WRITE_TOOLS.has(name)) return [[], fields.command === 'view' ? [] : texts(PATH_KEYS.map((key) => fields[key]))]
  const line = commandLine(fields)
  let dialects = isWindows(cwd) ? [POSIX, POWERSHELL] : [POSIX]
  if (name === 'powershell' || name === 'pwsh' || (isWindows(cwd) && name !== 'bash')) dialects = [POWERSHELL, POSIX]
  const commands = dialects.map((dialect) => parse(line, dialect)).find((found) => found.length) ?? []
  const paths = commands.flatMap((command) =>
    [...command.outputs, ...(command.program === 'apply_patch' ? patched(line) : changed(command))]
      .filter((path) => path.toLowerCase() !== 'nul')
      .map((path) => joined(command.folder, path)),
  )
  const [folder] = texts(FOLDER_KEYS.map((key) => fields[key]))
  return [commands, paths.filter((path) => !path.includes('$')).map((path) => joined(folder, path))]
}

export function commandLine(args) {
  const { command, cmd } = fieldsOf(args)
  const line = command || cmd
  if (Array.isArray(line)) return line.map((word) => `'${String(word).replaceAll("'", `'"'"'`)}'`).join(' ')
  return typeof line === 'string' ? line : ''
}

function fieldsOf(args) {
  try {
    if (typeof args === 'string' && args.trimStart().startsWith('{')) return JSON.parse(args)
  } catch {
    return { command: args }
  }
  return args && typeof args === 'object' && !Array.isArray(args) ? args : { command: args }
}

function changed({ program, words }) {
  if (program === 'git' && ['rm', 'mv'].includes(words[1]) && !words.includes('--cached')) {
    return changed({ program: words[1], words: words.slice(1) })
  }
  const follows = (options, at) => options.has(words[at].toLowerCase()) || options.has(`${program} ${words[at]}`)
  const files = words.slice(1).filter((word, at) => /^[^-]/.test(word) && !follows(NAMES_NO_FILE, at))
  const targets = words.slice(1).filter((word, at) => /^[^-]/.test(word) && follows(NAMES_TARGET, at))
  if (['sed', 'perl'].includes(program) && words.some((word) => /^-[07Enprsz]*(i|-in-place)/.test(word))) {
    return words.includes('-e') || words.includes('-f') ? files : files.slice(1)
  }
  if (CHANGES_LAST.has(program)) return targets.length ? targets : files.slice(1).slice(-1)
  return CHANGES_ALL.has(program) ? files : CHANGES_FIRST.has(program) ? files.slice(0, 1) : []
}
