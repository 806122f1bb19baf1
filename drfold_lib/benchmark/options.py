"""Everything that decides a benchmark's results."""

from pydantic import BaseModel, ConfigDict

from drfold_lib.benchmark.our_runs import OUR_RUNS, WITH_ALIGNMENTS, WITH_PEERS, WITH_TEMPLATES
from drfold_lib.errors import InputError
from drfold_lib.metrics.scores import known_metrics
from drfold_lib.networks.contact_weights import SHIPPED_CONTACT_WEIGHTS
from drfold_lib.pipeline.settings import Count, Location, Settings

#: A comparison is fair only with networks that have not learnt its targets.
DEFAULT_SETTINGS = {"weights": "2020", "contacts_weights": SHIPPED_CONTACT_WEIGHTS}
DEFAULT_METRICS = (
    *("tm", "rmsd", "lddt", "inf_all", "inf_wc"),
    *("clashscore", "bond_rmsd", "angle_rmsd", "sound"),
)


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    #: The targets, the results folder, and how we predict.
    settings: Settings
    #: Our own runs, of `OUR_RUNS`.
    runs: tuple[str, ...]
    #: A folder of natives named by id, for targets that name none.
    natives: Location | None = None
    #: A table of each target's cluster and other facts.
    labels: Location | None = None
    #: Leave out the targets that have more nucleotides.
    longest: Count | None = None
    #: A folder of alignments named by id, for the run that uses them.
    alignments: Location | None = None
    #: Other methods: a name, and a folder with its model of each target.
    methods: tuple[tuple[str, Location], ...] = ()
    #: Folders of other methods' models, as `<id>/<method>.pdb`.
    peers: tuple[Location, ...] = ()
    #: Tables of other methods' scores.
    scores: tuple[Location, ...] = ()
    #: The training structures: a folder, a packed data set or a template library.
    training: Location | None = None
    metrics: tuple[str, ...] = DEFAULT_METRICS
    #: A folder of chains with contact labels, on which to score the contact networks as well.
    contacts: Location | None = None
    #: A folder of Rfam's seeds, to tell which of those chains are of unseen families.
    families: Location | None = None

    @property
    def scored(self) -> tuple[str, ...]:
        """The metrics, with the TM-score, on which the comparison rests, first."""
        return known_metrics(dict.fromkeys(("tm", *self.metrics)))

    @property
    def reported(self) -> tuple[str, ...]:
        """With the MolProbity score, which follows from the clashscore."""
        return self.scored + ("molprobity",) * ("clashscore" in self.scored)

    def check(self) -> None:
        known_metrics(self.metrics)
        for name in self.runs:
            if name not in OUR_RUNS:
                raise InputError(f"no run is named {name!r}; choose from {', '.join(OUR_RUNS)}")
        if WITH_TEMPLATES in self.runs and not self.settings.library:
            raise InputError(f"the run {WITH_TEMPLATES} needs a library; give one with --library")
        if (WITH_ALIGNMENTS in self.runs) != bool(self.alignments):
            raise InputError(f"the run {WITH_ALIGNMENTS} and --alignments go together; give both")
        if WITH_PEERS in self.runs and not (self.methods or self.peers):
            raise InputError(f"the run {WITH_PEERS} needs models; give --peers or --method")
        if self.families and not self.contacts:
            raise InputError("--families sorts the chains of --contacts; give both")
        if not (self.runs or self.methods or self.peers or self.scores):
            raise InputError(
                "nothing to compare; name a run, or give --method, --peers or --scores"
            )
