import { render } from "preact";
import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/components.css";
import "./styles/shell.css";
import "./styles/library.css";
import "./styles/watch.css";
import "./styles/deck.css";
import "./styles/timeline.css";
import "./styles/events.css";
import { Shell } from "./Shell";

document.getElementById("placeholder")?.remove();
render(<Shell />, document.body);
