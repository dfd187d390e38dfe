"""From the settings that were changed to a whole request. Earlier settings that no longer fit give way."""

from dataclasses import fields, replace
from typing import Any

from ragcn.core.errors import RagcnError, check_choice
from viz.interactive.explorer.answers import Answers, fitting
from viz.interactive.explorer.library import Library
from viz.interactive.explorer.request import Request
from viz.interactive.explorer.what_if import WhatIf

NO_FILTERS: dict[str, Any] = {"label": None, "predicted": None, "mistakes": False}


def resolve(old: Request, asked: dict[str, Any], answers: Answers, library: Library) -> tuple[Request, list[int]]:
    """Check the changes and apply them.

    Args:
        old: The request on show.
        asked: The settings to change.
        answers: The explorer's models.
        library: Its clips.

    Returns:
        The new request, and the places of the clips that it lists.
    """
    if "methods" in asked:
        asked = asked | {"methods": answers.named(asked["methods"])}
    request = replace(old, **_implied(old, asked) | asked | _places_of(asked, library))
    request = _fit_to_models(request, asked, answers)
    request, places = _fit_to_filters(request, asked, answers, library)
    methods = answers.methods(request, library.load(request.clip))
    for method in request.methods if "methods" in asked else ():
        check_choice("method", method, methods)
    request = replace(request, methods=tuple(fitting(request.methods, methods)))
    if not request.transplant:
        if asked.get("donor") is not None:
            raise RagcnError("A donor needs transplant= too, which names the parts that take its movement.")
        return replace(request, donor=None), places
    return replace(request, donor=library.unlike(request.clip) if request.donor is None else request.donor), places


def what_if_of(request: Request, library: Library) -> WhatIf:
    """Gather the changes that a request makes to its clip.

    Args:
        request: The request.
        library: The clips that its donor is among.

    Returns:
        The what-if.
    """
    settings = {field.name: getattr(request, field.name) for field in fields(WhatIf)}
    settings["donor"] = None if request.donor is None else library.load(request.donor)
    return WhatIf(**settings)


def why_none(request: Request) -> str:
    """Say why no clip is listed.

    Args:
        request: A request whose filters no clip passes.

    Returns:
        A sentence.
    """
    among = f"the “{request.label}” clips" if request.label else "these clips"
    if request.predicted:
        verb = "mistakes" if request.mistakes else "takes"
        return f"{request.model} {verb} none of {among} for “{request.predicted}”."
    return f"{request.model} makes no mistakes on {among}."


def _implied(old: Request, asked: dict[str, Any]) -> dict[str, Any]:
    implied: dict[str, Any] = {}
    if asked.get("degrade", old.degrade) != old.degrade:
        implied["severity"] = None
    if old.beside is not None and asked.get("model") == old.beside:
        implied["beside"] = old.model
    if "against" in asked:
        implied["against_label"] = False
    if asked.get("against_label"):
        implied["against"] = None
    return implied


def _places_of(asked: dict[str, Any], library: Library) -> dict[str, Any]:
    named = [name for name in ("clip", "donor") if name in asked and (name == "clip" or asked[name] is not None)]
    return {name: library.find(asked[name]) for name in named}


def _fit_to_models(request: Request, asked: dict[str, Any], answers: Answers) -> Request:
    classes = answers.classes(request)
    dropped: dict[str, Any] = {}
    for name in ("target", "against", "predicted"):
        if asked.get(name) is not None:
            check_choice("class", asked[name], classes)
        elif getattr(request, name) not in classes:
            dropped[name] = None
    if not answers.can_mask(request):
        if asked.get("delta") is not None:
            raise RagcnError(f"{request.model} has no thresholded masks to re-run. To recolour it, set threshold.")
        dropped["delta"] = None
    return replace(request, **dropped)


def _fit_to_filters(
    request: Request, asked: dict[str, Any], answers: Answers, library: Library
) -> tuple[Request, list[int]]:
    """A clip that is asked for lifts the filters, and a filter that is asked for moves to a clip that passes it."""
    model = answers.models[request.model]
    places, filtered = library.matching(request, model), asked.keys() & NO_FILTERS.keys()
    if request.clip not in places and "clip" in asked and not filtered:
        request = replace(request, **NO_FILTERS)
        places = library.matching(request, model)
    elif request.clip not in places and "clip" not in asked and filtered and places:
        request = replace(request, clip=places[0])
    return request, places
