"""WebDriver's codes for keys, for tests that must be collected without Selenium."""

LEFT, RIGHT, DOWN, ENTER, ESCAPE = "\ue012", "\ue014", "\ue015", "\ue007", "\ue00c"
