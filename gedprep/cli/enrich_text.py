"""`count`, and the `enrich` commands that need only the text."""

from typing import Any

import click

import gedprep
from gedprep.cli import options


@click.command(short_help="Count the 1-, 2- and 3-grams of a native corpus.")
@click.argument("files", nargs=-1, required=True, metavar="TEXT...")
@options.output("The store to write, which is a folder.", "STORE")
@click.option("--tokenize/--no-tokenize", default=True, help="Tokenise as tables are (default), or cut at spaces only.")
@click.option("--lowercase/--no-lowercase", default=True, help="Count in lower case (default), or as written.")
@click.option(
    "--rejoin/--no-rejoin",
    default=None,
    help="First undo Moses-style cuts, such as don 't and 3 @.@ 5.  [default: in files that have them]",
)
@options.lang
@click.option("--include", multiple=True, metavar="PATTERN", help="In folders and zip files, read only such files.")
@options.encoding
@click.option("--keep-text", is_flag=True, help="Save the tokenised text in the store, for other tools.")
@click.option("--memory", default="512MB", show_default=True, metavar="SIZE", help="DuckDB's memory limit.")
@options.jobs
@options.scheduler
def count(**arguments: Any) -> None:
    """Build a store of exact 1-, 2- and 3-gram counts, for `enrich ngrams --counts`.

    TEXT is plain text with a sentence on each line, or BNC XML. It may be compressed, or be a folder or a zip file.
    A run that was stopped continues when the command is repeated.
    """
    gedprep.count(**arguments)


@click.command("build-lm", short_help="Estimate a trigram language model from a store of counts.")
@click.argument("store")
@options.output("The ARPA file to write.", "MODEL.arpa")
@click.option(
    "--prune",
    type=int,
    metavar="N",
    help="Leave out bigrams and trigrams seen N times or less.  [default: the lowest N that leaves 20 million]",
)
@click.option("--memory", default="2GB", show_default=True, metavar="SIZE", help="DuckDB's memory limit.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Threads.  [default: one for each core]")
def build_lm(**arguments: Any) -> None:
    """Estimate an interpolated modified Kneser-Ney trigram model from STORE, for `enrich ngrams --kenlm`."""
    gedprep.build_lm(**arguments)


@click.command(short_help="Add lemmas, parts of speech and dependencies.")
@options.table
@options.table_output
@click.option("--model", metavar="MODEL", help="A UDPipe file or treebank.  [default: the language's, fetched once]")
@click.option(
    "--engine",
    type=click.Choice(["udpipe", "spacy"]),
    default="udpipe",
    show_default=True,
    help="spaCy's relation names are not those of Universal Dependencies.",
)
@options.spacy_model
@options.jobs
@options.scheduler
def syntax(**arguments: Any) -> None:
    """Add lemma, upos, xpos, head and deprel to each token of TABLE."""
    gedprep.enrich_syntax(**arguments)


@click.command(short_help="Add n-gram counts and language-model scores.")
@options.table
@options.table_output
@click.option("--self", "self_counts", is_flag=True, help="Add counts in the table's own text, as self_unigram etc.")
@options.pairs("--counts", "counts", "NAME=STORE", "Add counts from a store that `gedprep count` made. Repeats.")
@options.pairs("--kenlm", "kenlm", "NAME=MODEL", "Add scores from an ARPA or binary KenLM model. Repeats.")
@click.option("--lowercase-for", multiple=True, metavar="NAME", help="Lower-case tokens even for this cased model.")
@options.jobs
@options.scheduler
def ngrams(**arguments: Any) -> None:
    """Add to each token of TABLE the counts of the six 1-, 2- and 3-grams that hold it, and KenLM scores."""
    gedprep.enrich_ngrams(**arguments)


@click.command(short_help="Mark complex words.")
@options.table
@options.table_output
@click.option("--model", metavar="DIR", help="A detector trained on CWI data.  [default: a rule]")
@options.jobs
@options.scheduler
def complexity(**arguments: Any) -> None:
    """Add complex and complex_score to each token of TABLE."""
    gedprep.enrich_complexity(**arguments)


@click.command("with", short_help="Add the columns of another package's enricher.")
@click.argument("enricher")
@options.table
@options.table_output
@options.pairs("--set", "settings", "KEY=VALUE", "An argument for the enricher. Repeats.")
@options.jobs
@options.scheduler
def plugin(**arguments: Any) -> None:
    """Add to TABLE the columns of ENRICHER, an entry point in the group gedprep.enrichers."""
    gedprep.enrich_with(**arguments)
