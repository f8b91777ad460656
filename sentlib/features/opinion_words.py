"""Our own scores for words. They are model-labelled, on VADER's scale of -4 to 4."""

# Everyday opinions that VADER's list lacks, and at zero its words that seldom carry one.
ENGLISH = {
    2.8: "incredible stunning phenomenal superbly flawless unforgettable spectacular breathtaking",
    2.0: """
        tasty yum comfy cosy cozy reliable affordable recommend recommended pumped stoked psyched
        hyped epic legendary congrats birthday bday enjoyable refreshing spotless seamless fave
        catchy addictive adorbs classy underrated wholesome goat woo yess yesss
    """,
    0.0: """
        like no play plays played playing well amazon united party parties want sure top join ok
        okay yeah number pretty please god security energy share shares value credit interest
        matter chance wars fighters original natural grand ready alert pay
    """,
    -1.5: """
        bland slow stale soggy overpriced overrated buggy laggy glitchy noisy cramped unreliable
        delayed cancelled canceled ugh yuck tasteless mediocre tedious clueless hypocrite smh
        hypocrisy cringe cringey nonsense flop outage dumbest bs corrupt corruption unwatchable
    """,
    -2.5: "garbage trash rubbish appalling atrocious abysmal disgraceful scum vile ripoff",
}
