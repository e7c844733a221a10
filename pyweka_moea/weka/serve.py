"""Answers Java's training requests: within a process that hosts the JVM, or as `python -m` for a JVM that hosts us."""

import os
import queue
import signal
import threading
from contextlib import suppress
from typing import BinaryIO

from pyweka_moea.encoding.classes import in_class_order
from pyweka_moea.encoding.roles import Roles
from pyweka_moea.errors import InputError
from pyweka_moea.families.ordinal import Ordinal
from pyweka_moea.jit import compiling
from pyweka_moea.learners.registry import LEARNERS, learn, parse_options
from pyweka_moea.weka.messages import failure_reply, model_reply, read_request, require_weka_family

GREETING = b"MOEA"


class _Context(threading.local):
    """Java calls back on the thread that called it, so a caller can steer a fit."""

    single_thread: bool = False
    interrupted: bool = False


context = _Context()


def train(request: bytes, with_front: bool = False) -> bytes:
    """A failure travels as a reply, since some of Weka's callers would lose a Python exception's message.

    `with_front` prints the front below the model, for Weka's own users, who have no other way to see it.
    """
    try:
        java_class, words, data = read_request(request)
        learner = next(learner for learner in LEARNERS if learner.java_class == java_class)
        options = parse_options(learner, words, learner.java_name) | ({"n_jobs": 1} if context.single_thread else {})
        settings = learner.settings(**options)
        roles = Roles.of(settings)
        require_weka_family(roles.family_for(data), data.class_attribute)
        if any(attribute.name == roles.exposure and attribute.is_coded for attribute in data.attributes):
            raise InputError(f"the exposure {roles.exposure!r} must be a numeric attribute")
        if roles.family == Ordinal.NAME and data.class_attribute.is_coded:  # Weka's labels are all declared
            data = in_class_order(data, data.class_attribute.values)
        front = learn(data, settings, figures=with_front)
        table = f"The front (> marks the model above):\n{front.table()}" if with_front and len(front.front_) > 1 else ""
        return model_reply(front.model_, data.class_index, table)
    except InputError as error:
        return failure_reply(str(error))
    except KeyboardInterrupt:
        context.interrupted = True
        return failure_reply("training was interrupted")
    except Exception as error:
        return failure_reply(f"Python raised {type(error).__name__}: {error}")


def _listen(pipe: BinaryIO, requests: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes when Weka ends, however it ends, and then nobody waits for the fit under way."""
    try:
        while length := int.from_bytes(pipe.read(4), "big"):
            request = pipe.read(length)
            if len(request) < length:
                break
            requests.put(request)
    finally:
        os._exit(0)


def main() -> None:
    pipe, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, imports hang while a thread reads standard input
    os.dup2(2, 1)  # a stray print must not land among the replies
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for Weka to answer
    compiling.announce()
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, requests), daemon=True).start()
    with suppress(BrokenPipeError), replies:
        replies.write(GREETING)
        while True:
            replies.flush()
            reply = train(requests.get(), with_front=True)
            replies.write(len(reply).to_bytes(4, "big") + reply)


if __name__ == "__main__":
    main()
