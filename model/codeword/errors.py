"""The library's exceptions. Each has a one-line message that can be shown to a user."""


class CodewordError(Exception):
    """Base class of the errors that Codeword reports with a one-line message."""


class InputError(CodewordError):
    """A file, lexicon, model directory or setting is invalid or unreadable.

    The operation cannot continue until that input is corrected.
    """


class BadRecordError(CodewordError):
    """One record is not a valid post.

    The caller can skip the record and continue. The message never quotes the post, so it is safe
    to log.
    """


class TooLargeError(BadRecordError):
    """A post, or a batch of posts, exceeds its size limit."""


class ScorerLostError(CodewordError):
    """The connection to the process that runs the encoder is lost.

    A detector created through `Detector.lend` raises this after its parent process exits.
    """
