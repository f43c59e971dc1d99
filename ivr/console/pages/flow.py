from collections import Counter

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ivr.console import traffic
from ivr.console.atlas import graph_names
from ivr.console.diagram import draw
from ivr.console.pages.rendering import page, period_of, workspace_of


def flow(request: Request) -> Response:
    workspace, period = workspace_of(request), period_of(request)
    atlas, query = workspace.atlas(), request.query_params
    dialog = atlas.dialogs.get(query.get("dialog", ""), atlas.site.dialogs["else"])
    wheres = {name: where for where, name in graph_names(dialog).items()}
    state = dialog.graph.states.get(query.get("state", ""))
    with workspace.database() as database:
        steps, results = traffic.steps(database, period), traffic.results(database, period)
        sayings = traffic.sayings(database, period, wheres[state.name]) if state else []
    where = wheres[state.name] if state else None
    onward = Counter({after: count for (before, after), count in steps.items() if before == where})
    return page(
        request,
        "flow",
        period=period,
        dialog=dialog,
        diagram=draw(dialog, steps, results),
        state=state,
        where=where,
        tally=results.get(where, Counter()) if where else None,
        onward=onward.most_common(),
        sayings=sayings,
        sample=traffic.SAMPLE,
    )


ROUTES = [Route("/flow", flow)]
