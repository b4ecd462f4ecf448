// Shows the sign-in page or the dashboard, whichever the session calls for.

import { call, connection, hasSession, signIn } from "./api.js";
import { currentRoute, setParams } from "./routes.js";
import { Frame } from "./shell/frame.js";
import { signInPage, unavailablePage } from "./shell/sign-in.js";
import { applyTheme } from "./shell/theme.js";
import { closeDialogs } from "./ui/dialogs.js";
import { refreshTimesPeriodically } from "./ui/time.js";

let frame;

function show(element, newFrame = undefined) {
  frame?.close();
  closeDialogs();
  frame = newFrame;
  document.title = "Teamgraph";
  document.getElementById("page").replaceChildren(element);
  frame?.showRoute();
}

async function enter() {
  const link = currentRoute().params.get("link");
  try {
    if (link) {
      setParams({});
      await signIn({ link }).catch((error) => {
        if (!hasSession()) throw error;
      });
    }
    if (!hasSession()) return show(signInPage("", enter));
    const signedIn = new Frame(await call("whoami"));
    show(signedIn.element, signedIn);
  } catch (error) {
    show(hasSession() ? unavailablePage(error, enter) : signInPage(error.message, enter));
  }
}

connection.addEventListener("signed-out", ({ detail }) => frame && show(signInPage(detail, enter)));
addEventListener("hashchange", () => (currentRoute().params.has("link") ? enter() : frame?.showRoute()));
applyTheme();
refreshTimesPeriodically();
enter();
