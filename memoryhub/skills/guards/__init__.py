"""Guards: the command or path that a lesson rules out, which hosts then stop or remark on."""
