version: 2
title: Tally
