import { Film } from "lucide-preact";
import { api } from "./api";
import type { ConsolePage } from "./console";
import { Notice, Page } from "./ui";
import { useLoad } from "./useLoad";

function Recordings() {
  const { value, error } = useLoad((signal) => api<{ scopes: { scopeName: string }[] }>("/scopes", { signal }), []);
  return (
    <Page title="Recordings">
      <Notice>{error}</Notice>
      {value?.scopes.map(({ scopeName }) => <h2>{scopeName}</h2>)}
    </Page>
  );
}

export const pages: ConsolePage[] = [{ path: "/", component: Recordings, menu: { label: "Recordings", icon: Film } }];
