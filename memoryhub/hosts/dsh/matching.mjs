// The twin of text/calls/guards.py, which has the reasons. Change both: the same cases test them.
import { CHANGES_ALL, effects, isWindows } from './effects.mjs'
import { joined, parse, programName, setOf, slashed } from './shell.mjs'

const REHEARSALS = ['--dry-run', '--help', '--version']
const TAKES_VALUE = setOf(`-C -c -f -F -n -p -R -w --prefix --filter --cwd --dir --directory --file --workspace
  --project --git-dir --work-tree --namespace --context --profile --registry --loglevel --cache`)
const SPELLINGS = {
  'npm i': 'install', 'npm add': 'install', 'npm --global': '-g', 'pnpm i': 'install',
  'git --force': '-f', 'git --all': '-A', 'rm --force': '-f', 'rm --recursive': '-r', 'rm -R': '-r',
  'npm -h': '--help', 'git commit -n': '--no-verify', 'git push -n': '--dry-run', 'git clean -n': '--dry-run',
}
const SUBCOMMANDS = new Set(Object.keys(SPELLINGS).map((key) => key.replace(/ \S+$/, '')))

export function fired(guards, tool, args, cwd, root) {
  const [commands, paths] = effects(tool, args, cwd)
  const files = paths.map((path) => within(path, cwd, root || cwd)).filter(Boolean)
  const found = guards.flatMap((guard) => {
    const [wanted] = parse(guard.command || '')
    const ran = wanted && commands.find((command) => runs(wanted, command))
    const call = ran ? [...ran.prefix, ...ran.words].join(' ') : files.find((file) => covers(guard.path, file, cwd))
    return call === undefined ? [] : [{ ...guard, call }]
  })
  return found.sort((a, b) => (b.mode === 'block') - (a.mode === 'block'))
}

function runs(wanted, ran) {
  if (wanted.program === 'pip' && ran.program.startsWith('py') && ran.words[1] === '-m' && ran.words[2] === 'pip') {
    ran = { ...ran, program: 'pip', words: ran.words.slice(2) }
  }
  if (wanted.words.length && wanted.program !== ran.program) return false
  if (!wanted.prefix.every((word) => ran.prefix.map(programName).includes(programName(word)))) return false
  const [sought, { options, words, leading }] = [argumentsOf(wanted), argumentsOf(ran)]
  if (![...sought.options].every((option) => options.has(option))) return false
  if (REHEARSALS.some((option) => options.has(option) && !sought.options.has(option))) return false
  const first = CHANGES_ALL.has(ran.program) ? words : words.slice(0, leading + 1)
  if (sought.words.length && !first.some((word) => fits(sought.words[0], word))) return false
  let matched = 0
  for (const word of words) if (matched < sought.words.length && fits(sought.words[matched], word)) matched++
  return matched === sought.words.length
}

function argumentsOf({ program, words: all }) {
  const found = { options: new Set(), words: [], leading: 0 }
  let scope = program
  const spelled = (word) => SPELLINGS[`${scope} ${word}`] ?? SPELLINGS[`${program} ${word}`] ?? word
  const isCmdlet = /-(item|content|process)$/.test(program)
  for (const [at, given] of all.slice(1).entries()) {
    if (program === 'git' && ['-m', '-am', '--message'].includes(all[at]) && given[0] === '-') continue
    let word = isCmdlet ? given.toLowerCase() : spelled(given)
    if (word[0] !== '-') {
      if (scope === 'git push') {
        if (word[0] === '+') found.options.add('-f')
        word = word.replace(/^\+/, '').split(':').at(-1)
      }
      if (SUBCOMMANDS.has(`${program} ${word}`)) scope = `${program} ${word}`
      found.leading += found.words.length === found.leading && TAKES_VALUE.has(all[at])
      found.words.push(slashed(word).replace(/^\.\//, '').replace(/\/$/, '') || word)
    } else if (/^-\p{L}{1,4}$/u.test(word) && !isCmdlet) {
      for (const letter of word.slice(1)) found.options.add(spelled(`-${letter}`))
    } else found.options.add(word).add(word.split('=')[0])
  }
  return found
}

function within(path, cwd, root) {
  const whole = joined(slashed(cwd), path)
  const [parts, top] = [partsOf(isWindows(root) ? whole.replace(/^\/(.)\//, '$1:/') : whole), partsOf(root)]
  const isInside = cased(parts.slice(0, top.length).join('/'), root) === cased(top.join('/'), root)
  return isInside ? parts.slice(top.length).join('/') : ''
}

const cased = (text, place) => (isWindows(place) ? text.toLowerCase() : text)

function partsOf(path) {
  const parts = []
  for (const part of slashed(path).split('/')) {
    if (part === '..') parts.pop()
    else if (part && part !== '.') parts.push(part)
  }
  return parts
}

function covers(pattern, file, cwd) {
  if (!pattern) return false
  const anywhere = /\/[^/]/.test(slashed(pattern)) ? [] : ['**']
  return wildcard([...anywhere, ...partsOf(cased(pattern, cwd)), '**'], cased(file, cwd).split('/'), '**', fits)
}

const fits = (pattern, word) =>
  wildcard([...pattern], [...word], '*', (wanted, char) => wanted === '?' || wanted === char)

function wildcard(pattern, items, star, same) {
  let [at, index, lastStar] = [0, 0, undefined]
  while (index < items.length) {
    if (pattern[at] === star) lastStar = [++at, index]
    else if (at < pattern.length && same(pattern[at], items[index])) [at, index] = [at + 1, index + 1]
    else if (lastStar) [at, index] = lastStar = [lastStar[0], lastStar[1] + 1]
    else return false
  }
  return pattern.slice(at).every((rest) => rest === star)
}
