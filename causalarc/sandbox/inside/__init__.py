"""The code of the sandbox's own processes.

They load this folder as the top-level package `inside`, so its imports are relative. Nothing else of causalarc is
within their reach: a program that could import the worlds could compute the answers.
"""
