"""Answers Java's training requests: within a process that hosts the JVM, or as `python -m` for a JVM that hosts us."""

import os
import sys
import threading

from pyweka_moea import compiling
from pyweka_moea.bridge.messages import failure_reply, model_reply, read_request
from pyweka_moea.errors import InputError
from pyweka_moea.learners.registry import LEARNERS, learn, parse_options
from pyweka_moea.models.front import Front

GREETING = b"MOEA"


class _Context(threading.local):
    """Java calls back on the thread that called it, so a caller can steer a fit and see its whole front."""

    single_thread: bool = False
    interrupted: bool = False
    fronts: list[Front] | None = None


context = _Context()


def train(request: bytes) -> bytes:
    """A failure travels as a reply, since some of Weka's callers would lose a Python exception's message."""
    try:
        java_class, words, data = read_request(request)
        learner = next(learner for learner in LEARNERS if learner.java_class == java_class)
        options = parse_options(learner, words, learner.java_name) | ({"n_jobs": 1} if context.single_thread else {})
        front = learn(data, learner.settings(**options))
        if context.fronts is not None:
            context.fronts.append(front)
        return model_reply(front.model_, data.class_index)
    except InputError as error:
        return failure_reply(str(error))
    except KeyboardInterrupt:
        context.interrupted = True
        return failure_reply("training was interrupted")
    except Exception as error:
        return failure_reply(f"Python raised {type(error).__name__}: {error}")


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not land among the replies
    compiling.announce()
    replies.write(GREETING)
    replies.flush()
    while length := sys.stdin.buffer.read(4):
        reply = train(sys.stdin.buffer.read(int.from_bytes(length, "big")))
        replies.write(len(reply).to_bytes(4, "big") + reply)
        replies.flush()


if __name__ == "__main__":
    main()
