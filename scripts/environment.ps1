# Sourced by the other PowerShell scripts: makes .venv, installs the requirements if they changed, and sets $python.
# Windows PowerShell 5.1 reads this as ANSI, so it stays ASCII.
$ErrorActionPreference = 'Continue'  # with Stop, 5.1 ends at a program's first line on standard error
$root = Split-Path -Parent $PSScriptRoot
$venv = Join-Path $root .venv
$programs = Join-Path $venv $(if ($env:OS -eq 'Windows_NT') { 'Scripts' } else { 'bin' })
$suffix = if ($env:OS -eq 'Windows_NT') { '.exe' } else { '' }
$python = Join-Path $programs "python$suffix"

function Find-Python {
    # On a new Windows, `python` only points to the Store, and fails this test.
    foreach ($name in $env:PYTHON, 'py', 'python', 'python3') {
        if ($name -and (Get-Command $name -ErrorAction SilentlyContinue)) {
            & $name -c 'import sys; sys.exit(sys.version_info < (3, 11))' *> $null
            if ($LASTEXITCODE -eq 0) { return $name }
        }
    }
    throw 'memoryhub needs Python 3.11 or newer. Install it, or set PYTHON to its path.'
}

function Install-Once($name) {
    $wanted, $installed = (Join-Path $root $name), (Join-Path $venv $name)
    if ([IO.File]::Exists($installed) -and [IO.File]::ReadAllText($installed) -ceq [IO.File]::ReadAllText($wanted)) {
        return $true
    }
    Write-Host "Installing $name into .venv ..."
    # An older wheel is better than a newer source archive, which needs a compiler.
    & $python -m pip install --quiet --disable-pip-version-check --prefer-binary -r $wanted | Out-Host
    if ($LASTEXITCODE -ne 0) { return $false }
    [IO.File]::Copy($wanted, $installed, $true)
    return $true
}

if (-not [IO.File]::Exists((Join-Path $programs "pip$suffix"))) {
    & (Find-Python) -m venv $venv
    if ($LASTEXITCODE -ne 0) { throw 'Could not make .venv.' }
}
if (-not (Install-Once requirements.txt)) { throw 'Could not install requirements.txt.' }
if (-not [IO.File]::Exists((Join-Path $programs "memoryhub$suffix"))) {
    & $python -m pip install --quiet --disable-pip-version-check --no-deps -e $root
}
