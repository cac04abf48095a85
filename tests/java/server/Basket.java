// SPDX-License-Identifier: GPL-2.0-only OR MIT
package shop;

import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The work behind the shop's endpoints. */
class Basket {
    private static final Pattern WANTED = Pattern.compile("item-\\d*7\\d*3$");
    private final int[] prices = new Random(1).ints(4000, 1, 1_000_000).toArray();
    private final String[] names = new String[prices.length];

    Basket() {
        for (int i = 0; i < prices.length; i++)
            names[i] = "item-" + prices[i];
    }

    long total() {
        long total = 0;
        for (int round = 0; round < 100; round++)
            for (int price : prices)
                total = (total * 31 + price) % 1_000_003;
        return total;
    }

    long search() {
        long found = 0;
        for (String name : names)
            found += WANTED.matcher(name).find() ? 1 : 0;
        return found;
    }

    /** By price, since JFR loses its samples in the intrinsic that compares strings. */
    String sorted() {
        TreeMap<Integer, String> sorted = new TreeMap<>();
        for (int i = 0; i < names.length; i++)
            sorted.put(prices[i], names[i]);
        return sorted.firstEntry().getValue();
    }
}
