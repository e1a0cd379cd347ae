"""The scripted reader at the image: looking, windowing, zooming, panning and speaking."""

from __future__ import annotations

from collections.abc import Iterable

from PyQt6.QtCore import QPointF

from protocols import script
from ui.qt.screens.base import Screen
from ui.qt.screens.dictation import DictationScreen
from ui.qt.scripted import hands
from ui.qt.scripted.hands import Button, Moves
from ui.qt.scripted.performance import Performance, perform


@perform.register
def _dictate(screen: DictationScreen, performance: Performance) -> Moves:
    if talk_key := screen.sitting.plan.rig.microphone.push_to_talk_key:
        hands.hold_key(screen, talk_key, down=True)
    yield from act(performance.case.actions, screen, performance)
    performance.look_around()
    yield from performance.picture(screen)
    hands.press(screen.next_button)
    try:
        yield 10
    finally:  # the next screen has come
        hands.release(performance.window, QPointF())


def act(actions: Iterable[script.Action], screen: Screen, performance: Performance) -> Moves:
    sitting, canvases = screen.sitting, screen.stage.canvases
    for action in actions:
        match action:
            case script.Look():
                panel = canvases[action.image].panel()
                assert panel
                performance.look(*panel.image_to_screen(action.at).tolist())
                yield action.seconds
            case script.Zoom():
                canvas = canvases[action.image]
                yield from hands.turn_wheel(
                    canvas, canvas.image_to_widget(*action.at), action.notches
                )
            case script.Drag():
                canvas = canvases[action.image]
                start = QPointF(canvas.rect().center())
                held = Button.MiddleButton if action.do == "pan" else Button.RightButton
                yield from hands.drag(canvas, start, start + QPointF(*action.by), held)
            case script.Reset():
                yield from hands.click(screen.named_areas["reset"])
            case script.Key():
                yield from hands.press_key(screen, action.key)
            case script.Say():
                sitting.call("microphone", "say", action.text)
            case script.Wait():
                yield action.seconds
            case script.WaitForSpeech():
                performance.look_around()
                yield from _hear_out(screen, action.silence_s)
            case script.Screenshot():
                performance.screenshot(action.file)
            case script.Plant():
                sitting.call("tracker", "act", action.fault, action.options)


def _hear_out(screen: Screen, silence_s: float) -> Moves:
    def over() -> bool:
        meter = screen.sitting.meter
        return meter.heard_speech and meter.quiet_for_s >= silence_s

    yield from hands.until(over, "speech", within_s=3600)
