# Set up and run the server. The semantic extra comes too, so that semantic search is one switch away.
. "$PSScriptRoot/environment.ps1"
if (-not (Install-Once requirements-semantic.txt)) { Write-Host 'Going on without local semantic search.' }
& $python "$root/manage.py" serve @args
exit $LASTEXITCODE
