// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Templates, lambdas and anonymous namespaces, inlined deeply.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace {
struct Tally {
	std::map<std::string, int> counts;
	void add(const char *word) { counts[word]++; }
};
}

int main(int argc, char **argv)
{
	Tally tally;

	std::for_each(argv, argv + argc, [&](const char *word) { tally.add(word); });
	std::vector<std::pair<std::string, int>> ranked(tally.counts.begin(), tally.counts.end());
	std::sort(ranked.begin(), ranked.end(), [](auto &a, auto &b) { return a.second > b.second; });
	return ranked.front().second;
}
