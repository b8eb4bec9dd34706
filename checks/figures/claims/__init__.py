"""Words that the results contradict. Each rule speaks only where the results leave no doubt."""

from iquery.checks.figures.claims.bases import wrong_bases
from iquery.checks.figures.claims.directions import wrong_directions
from iquery.checks.figures.claims.extremes import wrong_extremes
from iquery.checks.figures.claims.names import unknown_names
from iquery.checks.figures.claims.places import wrong_places
from iquery.checks.figures.draft import Draft
from iquery.checks.figures.tracing.given import Given
from iquery.checks.figures.wording import Wording
from iquery.records import Claim


def wrong_claims(draft: Draft, given: Given, say: Wording) -> list[Claim]:
    """In the order of the text. Where two overlap, the earlier rule's stands."""
    found = [
        claim for rule in (wrong_places, wrong_directions, wrong_bases, wrong_extremes) for claim in rule(draft, say)
    ]
    kept: list[Claim] = []
    for claim in [*found, *unknown_names(draft, given, say)]:
        if not any(claim.start < other.end and other.start < claim.end for other in kept):
            kept.append(claim)
    return sorted(kept, key=lambda claim: claim.start)
