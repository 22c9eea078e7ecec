"""Finds the benchmarks that a contract cites, lists the gaps in each promise, and drafts a clause for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from driftwatch.base.files import MB, read_bytes, write_atomically
from driftwatch.base.record import Record
from driftwatch.cards.facets import read_facets
from driftwatch.cards.names import Benchmarks
from driftwatch.contracts.reading.citations import Citation, find_citations
from driftwatch.contracts.reading.lint import LintPoint, lint_words
from driftwatch.contracts.reading.passages import Passage, read_contract
from driftwatch.contracts.reading.proposals import Proposal, card_url_in, draft_file, read_details
from driftwatch.spec.clause import Clause
from driftwatch.spec.loading import validate
from driftwatch.spec.workspace import Workspace
from driftwatch.spec.yaml_writing import slug
from driftwatch.spec.yamlfile import parse_yaml
from driftwatch.workflows.drafting.protocol_draft import library_for, nearest_protocol

MAX_CONTRACT_BYTES = 100 * MB
MAX_DRAFTS = 100
_MAX_GOVERNING = 60


class CitedPromise(Record):
    benchmark: str
    value: float | None
    sentence: str
    section: str | None
    page: int | None
    related: tuple[str, ...]
    """The other sentences that name the benchmark."""
    points: tuple[LintPoint, ...]
    draft: str
    written: bool
    """False if the draft's file was there already."""
    blanks: tuple[str, ...]
    """The draft's keys that hold a placeholder."""


class ContractLint(Record):
    file: str
    citations: tuple[CitedPromise, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class DraftOptions:
    folder: Path
    vendor: str | None = None
    model: str | None = None
    card: str | None = None
    endpoint: str | None = None


def lint_contract(workspace: Workspace, path: Path, options: DraftOptions) -> ContractLint:
    passages, warnings = read_contract(read_bytes(path, MAX_CONTRACT_BYTES), str(path))
    citations = find_citations(passages, Benchmarks(workspace.settings.benchmarks), str(path))
    if len(citations) > MAX_DRAFTS:
        warnings += (f"It makes {len(citations):,} promises. Only the first {MAX_DRAFTS} are read.",)
    found = read_details(passages)
    details = replace(found, vendor=options.vendor or found.vendor, model=options.model or found.model)
    if details.ban:
        warnings += (f"It seems to bar benchmarking, so the drafts say 'may_test: false': “{details.ban.text}”",)
    cited, ids = [], set[str]()
    for citation in citations[:MAX_DRAFTS]:
        governing = " ".join(f"{passage.text.rstrip('.')}." for passage in _governing(citation, citations, passages))
        library = library_for(workspace, citation.benchmark)
        proposal = Proposal(
            id=_unused_id(slug(*(details.vendor or path.stem).split()[:1], citation.benchmark), ids),
            contract=path.name,
            citation=citation,
            details=details,
            card=options.card or card_url_in(governing, passages),
            endpoint=options.endpoint,
            protocol=nearest_protocol(library, read_facets(governing)).id if library else None,
        )
        cited.append(_write_draft(workspace, proposal, governing, options.folder))
    return ContractLint(file=str(path), citations=tuple(cited), warnings=warnings)


def _governing(citation: Citation, citations: Sequence[Citation], passages: Sequence[Passage]) -> Iterator[Passage]:
    """Yield the promise, other sentences that name its benchmark, and its section without other benchmarks."""
    own = [replace(citation.passage, text=citation.words), *citation.related[:_MAX_GOVERNING]]
    others = {passage for each in citations for passage in (each.passage, *each.related)}
    section, block = citation.passage.section, citation.passage.block
    beside = (each for each in passages if each.block == block or (section and each.section == section))
    yield from own
    yield from [each for each in beside if each not in others][:_MAX_GOVERNING]


def _unused_id(wanted: str, taken: set[str]) -> str:
    name = next(name for n in range(1, len(taken) + 2) if (name := wanted if n == 1 else f"{wanted}-{n}") not in taken)
    taken.add(name)
    return name


def _write_draft(workspace: Workspace, proposal: Proposal, governing: str, folder: Path) -> CitedPromise:
    text, target, citation = draft_file(proposal), folder / f"{proposal.id}.yaml", proposal.citation
    validate(Clause, parse_yaml(text, str(target)))
    existing = next((file for file in workspace.clause_files() if file.id == proposal.id), None)
    if written := not (existing or target.exists() or target.is_symlink()):
        write_atomically(target, text.encode())
    points = lint_words(governing)
    if citation.value is None:
        detail = "No score is promised, so the vendor's card sets its own bar."
        points.insert(0, LintPoint(topic="threshold", state="open", detail=detail, fix="State the number."))
    return CitedPromise(
        benchmark=citation.benchmark,
        value=citation.value,
        sentence=citation.passage.text,
        section=citation.passage.section,
        page=citation.passage.page,
        related=tuple(passage.text for passage in citation.related),
        points=tuple(points),
        draft=existing.parsed.name if existing else target.as_posix(),
        written=written,
        blanks=tuple(proposal.blanks),
    )
