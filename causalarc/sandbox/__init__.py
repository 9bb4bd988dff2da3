"""Runs programs that a model wrote, without trusting them. docs/sandbox.md states what is promised."""

from causalarc.sandbox.extraction import extract_program
from causalarc.sandbox.limits import Limits
from causalarc.sandbox.pool import Sandbox
from causalarc.sandbox.results import Execution, Failure, FailureKind, Result, SandboxError

__all__ = ["Execution", "Failure", "FailureKind", "Limits", "Result", "Sandbox", "SandboxError", "extract_program"]
