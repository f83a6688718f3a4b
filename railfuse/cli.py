"""The `railfuse` command."""

import errno
import gc
import importlib
import os
import sys

from railfuse.commands.usage import COMMANDS, usage
from railfuse.errors import OwnCodeError, UserError, suggest

YOUNG_OBJECTS = 100_000
FIXES = {
    errno.ENOSPC: "free some space and run the same command again",
    errno.EDQUOT: "free some space and run the same command again",
    errno.EACCES: "change its permissions, or work in another folder",
    errno.EROFS: "work in a folder that can be written to",
}
RESUMING = {
    "train": "finished trials are kept, and the same command with that output_dir carries on",
    "download": "what was fetched is kept, and the same command carries on",
}


def main(arguments: list[str] | None = None) -> int:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        if name == "--version":
            from importlib.metadata import version

            print(f"railfuse {version('railfuse')}")
        elif name in ("-h", "--help", "help"):
            print(usage())
        elif name not in COMMANDS:
            raise UserError(f"there is no command {name!r}; {suggest(name, COMMANDS)}")
        elif {"-h", "--help"} & set(rest):
            print(usage(name))
        else:
            return importlib.import_module(f"railfuse.commands.{name}").run(rest)
    except UserError as error:
        return _fail(str(error), 2)
    except OwnCodeError as error:
        print(f"railfuse: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        fix = FIXES.get(error.errno or 0, "check the path and the disk")
        return _fail(f"{error.filename or 'a file'}: {error.strerror or error}; {fix}", 1)
    except MemoryError:
        return _fail("out of memory; use less data at a time, or lower jobs=", 1)
    except KeyboardInterrupt:
        return _fail(f"interrupted; {RESUMING.get(name, 'nothing was written, so run the command again')}", 130)
    return 0


def command() -> int:
    """`main` as a process. Libraries make a million objects that live to its end, so the collector seldom looks."""
    gc.set_threshold(YOUNG_OBJECTS)
    code = main()
    if "triton" not in sys.modules:  # part of torch's CUDA build, which would list its frozen objects as leaks
        gc.freeze()  # or the interpreter would go through them all once more as it ends
    return code


def _fail(message: str, code: int) -> int:
    print("railfuse:", *message.split("\n"), file=sys.stderr)
    return code
