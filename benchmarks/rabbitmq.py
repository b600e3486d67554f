"""One run from end to end with RabbitMQ as the broker, which must be running already."""

import subprocess
import tempfile

from benchmarks.common import arguments, require
from tests.support.product import job_states, started


def main() -> None:
    options = arguments(__doc__, broker="amqp://127.0.0.1")
    with tempfile.TemporaryDirectory() as folder:
        shared = "--db", f"{folder}/kg.db", "--broker", options.broker
        source = "--source", options.data / "wikidata"
        with started("worker", *shared), started("run", *source, *shared, stdout=subprocess.DEVNULL) as run:
            require(run.wait() == 0, "the run did not succeed")
        print(job_states(shared[1]))


if __name__ == "__main__":
    main()
