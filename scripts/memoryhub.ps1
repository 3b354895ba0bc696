# The memoryhub command, set up on first use. The twin of scripts/memoryhub.
. "$PSScriptRoot/environment.ps1"
& $python "$root/manage.py" @args
exit $LASTEXITCODE
