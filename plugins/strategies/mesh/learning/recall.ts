import { type Episode, type Episodes, keywords } from "../state/episodes.ts";

const candidates = 9;

/** The three episodes whose requests are most like this one, by the cosine of their sets of words. */
export function recall(episodes: Episodes, request: string, least = 0.5): Episode[] {
  const words = keywords(request);
  const similarity = (other: string[]): number =>
    other.filter((word) => words.includes(word)).length / Math.sqrt(words.length * other.length);

  return episodes
    .matching(words, candidates)
    .map((episode) => ({ episode, score: similarity(keywords(episode.request)) }))
    .filter(({ score }) => score >= least)
    .sort((a, b) => b.score - a.score || b.episode.id - a.episode.id)
    .slice(0, 3)
    .map(({ episode }) => episode);
}
