"""Whether any document is about a prompt. A search always has a best hit; a prompt is often about none of them."""

import math
from dataclasses import dataclass

import tantivy
from tantivy import FieldType, Occur, Query

from memoryhub.search.matching import Candidate, affordable, collect, idf, term_query
from memoryhub.search.schema import SCHEMA, thread_number
from memoryhub.text.sentences import asks
from memoryhub.text.statements import is_vague, subject_of

_SHORTLIST = 30
# Among a few documents no word is rare, so rarity is reckoned as if there were this many more.
_UNSEEN_DOCUMENTS = 30
# The more documents there are, the better the best one matches by chance.
_NEEDED, _NEEDED_PER_TENFOLD = 0.8, 0.26


@dataclass(frozen=True)
class Closeness:
    weights: dict[str, float]  # of the prompt's terms that were looked for
    candidates: list[Candidate]  # best first. Having a prompt's only word once, if it is rare, scores about 1
    needed: float
    is_vague: bool = False  # the prompt names no subject


def closeness(searcher: tantivy.Searcher, prompt: str, without_thread: str = "") -> Closeness:
    """BM25 over the root of all that the prompt says, so that a longer prompt must match in more words."""
    subject, size = subject_of(prompt), searcher.num_docs
    if is_vague(subject) and not (len(subject) > 1 and asks(prompt)):
        return Closeness({}, [], math.inf, is_vague=True)
    counts = {term: searcher.doc_freq("terms", term) for term in subject}
    rarest = idf(1, size + _UNSEEN_DOCUMENTS)
    worth = {term: subject[term] * idf(count or 1, size + _UNSEEN_DOCUMENTS) for term, count in counts.items()}
    scale = math.sqrt(sum(worth.values()) * rarest)
    weights = {term: worth[term] / scale for term in affordable({t: n for t, n in counts.items() if n})}
    clauses = [(Occur.Should, term_query(term, weight / idf(counts[term], size))) for term, weight in weights.items()]
    if without_thread:
        number = thread_number(without_thread)
        clauses.append((Occur.MustNot, Query.range_query(SCHEMA, "thread", FieldType.Integer, number, number)))
    found = collect(searcher, Query.boolean_query(clauses), _SHORTLIST) if weights else {}
    return Closeness(weights, list(found.values()), _NEEDED + _NEEDED_PER_TENFOLD * math.log10(size or 1))
