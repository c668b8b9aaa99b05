"""Every feature of the browser. A new tab or group of commands is a module, and a line in `FEATURES`."""

from ersm.frontend import Source
from ersm_tui.actions import columns, copying, export, finding, general, moving, operations, refresh, rows, target
from ersm_tui.actions.help import help_feature
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.settings import Settings
from ersm_tui.state.exploration import Exploration
from ersm_tui.state.memory import Memory
from ersm_tui.tabs import comparison, facets, findings, grid, map, resources, rules, views
from ersm_tui.tabs.lattice import LatticePanel
from ersm_tui.worker import Worker

# In the order of the tabs, and of the help.
FEATURES: tuple[Feature, ...] = (
    finding.FEATURE,
    operations.FEATURE,
    facets.FEATURE,
    resources.FEATURE,
    views.FEATURE,
    grid.FEATURE,
    map.FEATURE,
    findings.FEATURE,
    target.FEATURE,
    comparison.FEATURE,
    rules.FEATURE,
    rows.FEATURE,
    moving.FEATURE,
    copying.FEATURE,
    export.FEATURE,
    refresh.FEATURE,
    columns.FEATURE,
    general.FEATURE,
    help_feature(lambda: FEATURES),
)
COMMANDS = {command.name: command for feature in FEATURES for command in feature.commands}
TAB_NAMES = [feature.tab.title.lower() for feature in FEATURES if feature.tab]
USUAL_KEYS = {name: command.keys.split() for name, command in COMMANDS.items()}


def new_browser(
    state: Exploration, source: Source, settings: Settings, worker: Worker, tab: str | None = None
) -> Browser:
    """`tab` is one of `TAB_NAMES`, to start on."""
    browser = Browser(state, source, Memory(source.user_state()), settings, worker)
    browser.tabs = [feature.tab(browser) for feature in FEATURES if feature.tab]
    browser.column_makers = [feature.columns for feature in FEATURES if feature.columns]
    browser.headline_makers = [feature.headlines for feature in FEATURES if feature.headlines]
    browser.panel, browser.tab = LatticePanel(browser), browser.tabs[0]
    is_table = bool(state.wording.column_concepts)
    browser.focus = browser.tab if is_table else browser.panel
    if tab:
        browser.focus_on(browser.tabs[TAB_NAMES.index(tab)])
    return browser


def command_for(browser: Browser, key: str) -> Command | None:
    """The command that a key runs now. One that applies only here comes before one that applies everywhere."""
    commands = [COMMANDS[name] for name, keys in browser.settings.keys.items() if key in keys]
    local = [command for command in commands if command.applies and command.applies(browser)]
    general = [command for command in commands if not command.applies]
    return next(iter(local or general or commands), None)
