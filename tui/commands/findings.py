"""`findings`: the few things to know first."""

from .options import Json, Markdown, Options, Paths, require_one_form, with_options


@with_options
def findings(
    paths: Paths, options: Options, as_json: Json = False, markdown: Markdown = False
) -> None:
    """Print the few things to know first, in five sentences at most."""
    from ..render.findings import finding_blocks
    from .opening import opened
    from .output import show_json

    require_one_form(as_json, markdown)
    with opened(paths, options) as it:
        found = it.findings(markdown=markdown)
        if as_json:
            show_json([{"kind": one.kind, "text": one.text, "where": one.where} for one in found])
        else:
            it.print(finding_blocks(found, with_filters=True), markdown=markdown)
