"""The faults. Each returns when its harm is done; the stage then starts whatever is not running."""

import time
from functools import partial

from teamgraph_core.local.locks import is_held
from tests.faults import disk


def kill(programs, stage, chance):
    stage.kill(chance.choice(stage.names(*programs)))
    time.sleep(chance.uniform(0, 2))


def restart(programs, stage, chance):
    stage.stop(chance.choice(stage.names(*programs)))


def pause(programs, stage, chance):
    # The longest outlasts the pings of NATS, and a caller's patience before it sends again.
    stage.pause(chance.choice(stage.names(*programs)), chance.choice([1, 1, 3, 3, 8, 22]))


def kill_everything(stage, chance):
    for name in stage.names():
        stage.processes[name].kill()
    for name in stage.names():
        stage.kill(name)


def corrupt_the_index(stage, chance):
    """A replica writes its index as it stops. Then some files are garbled, cut short or deleted."""
    stage.stop(chance.choice(stage.names("memory")))
    folders = [lock.with_suffix("") for lock in stage.index.glob("*.lock") if not is_held(lock)]
    files = sorted(file for folder in folders for file in folder.rglob("*") if file.is_file() and file.stat().st_size)
    assert files, "The replica left no index to corrupt."
    for file in chance.sample(files, chance.randint(1, min(len(files), 8))):
        content = file.read_bytes()
        cut = chance.randrange(len(content))
        match chance.choice(["garble", "cut", "delete"]):
            case "garble":
                file.write_bytes((content[:cut] + chance.randbytes(64) + content[cut + 64 :])[: len(content)])
            case "cut":
                file.write_bytes(content[:cut])
            case "delete":
                file.unlink()


def fill_the_disk(stage, chance):
    with disk.full(stage.disk):
        time.sleep(chance.uniform(2, 5))
    # Neither takes writes again by itself.
    for name in stage.names("nats", "neo4j"):
        stage.kill(name)


def catalogue(stage):
    """By name."""
    targets = {"a service": ("gateway", "broker", "memory", "ingestion", "maintenance"), "a NATS node": ("nats",)}
    if stage.neo4j:
        targets["Neo4j"] = ("neo4j",)
    faults = {
        f"{strike.__name__} {target}": partial(strike, programs)
        for target, programs in targets.items()
        for strike in (kill, pause, restart)
    }
    others = [kill_everything, corrupt_the_index, *([fill_the_disk] if stage.disk.is_mount() else [])]
    return faults | {fault.__name__.replace("_", " "): fault for fault in others}


def schedule(names, count, chance):
    """Every fault once, then by chance. Those that strike a service come most often, as there are most of those."""
    once = chance.sample(sorted(names), len(names))
    weights = [4 if name.endswith("a service") else 2 if name.endswith("node") else 1 for name in once]
    return [*once, *chance.choices(once, weights, k=count)][:count]
