"""The hook client. It starts before every tool call, so it imports only the lightest of the standard library.

That rules out json, re, pathlib, typing, http.client and urllib, each of which costs about as much as starting Python.
"""
