import { Bookmark, Film, LayoutGrid, ScanSearch } from "lucide-preact";
import type { ConsolePage } from "./console";
import { Search } from "./events/Search";
import { Clips } from "./library/Clips";
import { Recordings } from "./library/Recordings";
import { PlayerPage, WallPage } from "./watch/pages";

export const pages: ConsolePage[] = [
  { path: "/", component: Recordings, menu: { label: "Recordings", icon: Film } },
  { path: "/player", component: PlayerPage },
  { path: "/wall", component: WallPage, menu: { label: "Wall", icon: LayoutGrid } },
  { path: "/search", component: Search, menu: { label: "Search", icon: ScanSearch } },
  { path: "/clips", component: Clips, menu: { label: "Clips", icon: Bookmark } },
];
