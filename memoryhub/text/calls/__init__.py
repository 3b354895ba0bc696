"""What an agent's tool call runs and writes, and whether a guard matches it.

The hook loads this before every call, so it imports nothing that Python has not loaded by then, not even `re`.
hosts/dsh/ has a JavaScript twin of each module, which the same cases test.
"""
