import { Compass, Moon, Sun } from "lucide-preact";
import { LocationProvider, Route, Router, useLocation } from "preact-iso";
import { signedOut } from "./api";
import { Account, type ConsolePage, pages as consolePages, SignIn } from "./console";
import { pages as playerPages } from "./pages";
import { dark, toggleTheme } from "./theme";
import { Empty, IconButton, Page } from "./ui";

const pages: ConsolePage[] = [...playerPages, ...consolePages];

/** Links to anything else, such as downloads, are left to the browser. */
const appPaths = /^\/(player|wall|search|clips|console\/[^?]*)?(\?|$)/;

export function Shell() {
  return (
    <LocationProvider scope={appPaths}>
      {signedOut.value ? (
        <SignIn onSignedIn={() => (signedOut.value = false)} />
      ) : (
        <>
          <NavigationBar />
          <Router>
            {pages.map(({ path, component }) => (
              <Route key={path} path={path} component={component} />
            ))}
            <Route default component={NotFound} />
          </Router>
        </>
      )}
    </LocationProvider>
  );
}

function NavigationBar() {
  const here = useLocation().path;
  const isCurrent = (path: string) => here === path || here.startsWith(`${path}/`) || (path === "/" && here === "/player");
  return (
    <header class="navigation">
      <a class="brand" href="/">
        <img src="/assets/icon.svg" alt="" width={24} height={24} />
        <span>Reel</span>
      </a>
      <nav>
        {pages.map(
          ({ path, menu }) =>
            menu && (
              <a key={path} href={path} aria-current={isCurrent(path) ? "page" : undefined}>
                <menu.icon size={17} />
                <span>{menu.label}</span>
              </a>
            ),
        )}
      </nav>
      <IconButton label={dark.value ? "Light theme" : "Dark theme"} icon={dark.value ? Sun : Moon} onClick={toggleTheme} />
      <Account />
    </header>
  );
}

function NotFound() {
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="There is no page at this address">
        <a href="/">Go to the recordings</a>
      </Empty>
    </Page>
  );
}
