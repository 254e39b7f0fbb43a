"""The `python -m bench` command."""

import click

from bench.credentials.command import credentials
from bench.errors import BenchError
from bench.faults.command import faults
from bench.fitting.command import fit
from bench.fitting.profile import fit_profile
from bench.follow_ups import follow_ups
from bench.people import known_people
from bench.planted import planted
from bench.quality.commands import answer, report, retrieval, verify
from bench.speed.browsing import browse
from bench.speed.compare import speed
from bench.speed.embedding import embedding
from bench.speed.scale import scale
from bench.tenants.command import tenants
from prismdb import PrismError


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> object:
        try:
            return super().invoke(context)
        except (PrismError, OSError) as error:
            raise BenchError(str(error)) from error


@click.group(cls=_Commands)
def main() -> None:
    """Measure prismdb's evidence, answers, speed and scale."""


main.add_command(retrieval)
main.add_command(fit)
main.add_command(fit_profile)
main.add_command(answer)
main.add_command(report)
main.add_command(verify)
main.add_command(speed)
main.add_command(embedding)
main.add_command(scale)
main.add_command(browse)
main.add_command(tenants)
main.add_command(faults)
main.add_command(planted)
main.add_command(known_people)
main.add_command(follow_ups)
main.add_command(credentials)

if __name__ == "__main__":
    main()
